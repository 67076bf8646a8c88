"""A feed reads one thing for everyone who watches it."""

import asyncio
import logging
from typing import NoReturn

from opc_site.engine.bus import Hint
from opc_site.live.clients import Client, Ending

log = logging.getLogger(__name__)

RETRY_SECONDS = 1


class Feed:
    # The id of the run, session or team whose hints it hears.
    subject: str
    task: asyncio.Task[NoReturn]

    def __init__(self) -> None:
        self.clients: set[Client] = set()
        self.stale = asyncio.Event()

    def hear(self, hint: Hint) -> None:
        self.stale.set()

    async def refresh(self) -> None:
        raise NotImplementedError

    async def follow(self) -> NoReturn:
        while True:
            await self.stale.wait()
            self.stale.clear()
            try:
                await self.refresh()
            except Exception:
                # Its clients stay connected and miss nothing, whether the database or a template failed.
                log.exception("Could not update those who watch %s", self.subject)
                await asyncio.sleep(RETRY_SECONDS)
                self.hear({})

    def end(self, ending: Ending) -> None:
        for client in self.clients:
            client.end(ending)
