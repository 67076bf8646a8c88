"""A shift for one session, on a thread of this process. The main thread stays free for the terminal."""

import asyncio
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Event

import uvloop

from opc_site.engine import bus
from opc_site.worker.cluster import SWITCH_SECONDS
from opc_site.worker.shift import work

SCAN_SECONDS = 0.5


class OwnShift:
    working: Future[None]

    def __init__(self, session_id: str) -> None:
        self.session_id, self.run_id = session_id, ""
        self.loop, self.stop, self.ready = uvloop.new_event_loop(), asyncio.Event(), Event()
        self.hints: SimpleQueue[bus.Hint] = SimpleQueue()

    def next_hint(self) -> bus.Hint:
        """Waits a moment for news of the run. A fault that ended the shift is raised here."""
        if self.working.done():
            self.working.result()
        with suppress(Empty):
            return self.hints.get(timeout=SCAN_SECONDS)
        return {}

    def run(self) -> None:
        try:
            self.loop.run_until_complete(self._work())
        finally:
            self.ready.set()

    async def _work(self) -> None:
        async with asyncio.TaskGroup() as group:
            listening = group.create_task(bus.listen(bus.LIVE, self._hear))
            await work(self.stop, session_id=self.session_id, drain_seconds=0, ready=self.ready.set)
            listening.cancel()

    def _hear(self, hint: bus.Hint) -> None:
        if hint.get("run") == self.run_id and "text" not in hint:
            self.hints.put(hint)


@contextmanager
def own_shift(session_id: str) -> Iterator[OwnShift]:
    """Inside it, no other worker claims the session's turns."""
    sys.setswitchinterval(SWITCH_SECONDS)
    shift = OwnShift(session_id)
    with closing(shift.loop), ThreadPoolExecutor(1, "opc-shift") as thread:
        shift.working = thread.submit(shift.run)
        try:
            shift.ready.wait()
            yield shift
        finally:
            shift.loop.call_soon_threadsafe(shift.stop.set)
            shift.working.result()
