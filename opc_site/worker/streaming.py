"""Sends the text of replies in progress to the web processes, a few times a second."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NoReturn

from opc_site.engine import bus
from opc_site.llm.messages import Draft
from opc_site.llm.results import visible_text
from opc_site.worker.store import Store

INTERVAL_SECONDS = 0.1
# JSON spends at most six bytes on a character, and the rest of a hint fits in 250.
PIECE_CHARACTERS = (bus.PACKET_BYTES - 250) // 6


@dataclass(slots=True)
class Stream:
    source: bus.Hint
    draft: Draft
    received: int = 0
    sent: str = ""

    def news(self) -> Iterator[bus.Hint]:
        if self.received == self.draft.received:
            return
        self.received, text = self.draft.received, visible_text(self.draft)
        start, self.sent = len(self.sent) if text.startswith(self.sent) else 0, text
        for offset in range(start, len(text), PIECE_CHARACTERS):
            yield {**self.source, "offset": offset, "text": text[offset : offset + PIECE_CHARACTERS]}


class Streams:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.streams: dict[int, Stream] = {}
        self.progress: dict[str, bus.Hint] = {}
        self.active = asyncio.Event()

    @contextmanager
    def showing(self, source: bus.Hint, draft: Draft) -> Iterator[None]:
        self.streams[id(draft)] = Stream(source, draft)
        self.active.set()
        try:
            yield
        finally:
            del self.streams[id(draft)]

    def report(self, source: bus.Hint, progress: str) -> None:
        """Says why a turn cannot start yet, such as a model's download."""
        self.progress[source["turn"]] = {**source, "progress": progress[:PIECE_CHARACTERS]}
        self.active.set()

    async def send_forever(self) -> NoReturn:
        while True:
            await self.active.wait()
            await asyncio.sleep(INTERVAL_SECONDS)
            hints = [
                *self.progress.values(),
                *(hint for each in self.streams.values() for hint in each.news()),
            ]
            self.progress.clear()
            if not self.streams:
                self.active.clear()
            if hints:
                await self.store.call(partial(bus.publish, bus.LIVE, hints))
