"""The one reader of changes in a web process. Hints drive it, and scans catch what they miss."""

import asyncio
import contextvars
import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, NoReturn, TypeVar

from django.db import Error

from opc_site.engine import bus
from opc_site.live.access import lapsed
from opc_site.live.clients import Client, Ending
from opc_site.live.database import reading
from opc_site.live.drafts import Drafts
from opc_site.live.events import EventFeed, last_seqs
from opc_site.live.feeds import Feed
from opc_site.live.fragments import PageFeed

log = logging.getLogger(__name__)

SCAN_SECONDS = 1
# Every so many scans, resting pages are looked at too, and every socket's access is checked again.
SWEEP_EVERY = 5

Kind = TypeVar("Kind", bound=Feed)


class Tailer:
    def __init__(self) -> None:
        self.drafts = Drafts()
        self.feeds: dict[Hashable, Any] = {}
        self.by_subject: dict[str, set[Feed]] = defaultdict(set)
        self.watched = asyncio.Event()
        self.tasks: list[asyncio.Task[NoReturn]] = []

    def start(self) -> None:
        """It listens before anyone watches, to have the text so far for a page opened mid-stream."""
        if not self.tasks:
            self.tasks = [_spawn(bus.listen(bus.LIVE, self.hear)), _spawn(self._scan_forever())]

    @contextmanager
    def watching(self, client: Client, key: Hashable, make: Callable[[], Kind]) -> Iterator[Kind]:
        """The feed with this key, which is made for its first client and ends with its last."""
        if key not in self.feeds:
            self.feeds[key] = new = make()
            self.by_subject[new.subject].add(new)
            new.task = _spawn(new.follow())
            new.hear({})
            self.watched.set()
        feed: Kind = self.feeds[key]
        feed.clients.add(client)
        try:
            yield feed
        finally:
            feed.clients.remove(client)
            if not feed.clients:
                self._close(key, feed)

    def _close(self, key: Hashable, feed: Feed) -> None:
        feed.task.cancel()
        del self.feeds[key]
        self.by_subject[feed.subject].remove(feed)
        if not self.by_subject[feed.subject]:
            del self.by_subject[feed.subject]
            self.drafts.show(run_id="", subject=feed.subject)
        if not self.feeds:
            self.watched.clear()

    def hear(self, hint: bus.Hint) -> None:
        if "revoked" in hint:
            for client in self._clients():
                if (client.held.member_id, client.held.token_id) == (hint["revoked"], hint["token"]):
                    client.end(Ending.REVOKED)
            return
        if "turn" in hint:
            self.drafts.hear(hint)
            subjects = [hint["run"], self.drafts.shown_in.get(hint["run"], "")]
        else:
            subjects = [hint["run"], hint["session"], hint["team"]] if hint else list(self.by_subject)
        for subject in subjects:
            for feed in self.by_subject.get(subject, ()):
                feed.hear(hint)

    async def _scan_forever(self) -> NoReturn:
        scans = count(1)
        while True:
            await self.watched.wait()
            await asyncio.sleep(SCAN_SECONDS)
            try:
                await self._scan(sweep=next(scans) % SWEEP_EVERY == 0)
            except Error as error:
                log.warning("Could not look for changes: %s", error)

    async def _scan(self, *, sweep: bool) -> None:
        for feed in self.feeds.values():
            if isinstance(feed, PageFeed) and (sweep or feed.look.run_id):
                feed.hear({})
        if runs := [feed for feed in self.feeds.values() if isinstance(feed, EventFeed)]:
            seqs = await reading.call(last_seqs, [feed.subject for feed in runs])
            for feed in runs:
                if feed.subject not in seqs:
                    feed.end(Ending.GONE)
                elif seqs[feed.subject] > feed.seq:
                    feed.hear({})
        if sweep and (clients := self._clients()):
            passes = await reading.call(lapsed, {client.held for client in clients})
            for client in clients:
                if client.held in passes:
                    client.end(Ending.REVOKED)

    def _clients(self) -> set[Client]:
        return {client for feed in self.feeds.values() for client in feed.clients}


def _spawn(coroutine: Any) -> asyncio.Task[NoReturn]:
    """The task outlives the request that starts it, so it takes none of its context."""
    return asyncio.create_task(coroutine, context=contextvars.Context())


tailer = Tailer()
