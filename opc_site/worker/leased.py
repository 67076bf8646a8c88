"""What every way of carrying out a turn shares: fenced commits, and slow work that a stop cuts short."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from opc_site.engine.budgets import give_back
from opc_site.engine.models import Turn, TurnStatus
from opc_site.engine.rows import change
from opc_site.worker.jobs import Job
from opc_site.worker.leases import Lease, LeaseLost, let_go, time_out
from opc_site.worker.lines import Lines, Slots
from opc_site.worker.rivals import Rivals
from opc_site.worker.store import Store
from opc_site.worker.streaming import Streams

log = logging.getLogger(__name__)
T = TypeVar("T")

# A reply or an outcome that fails to commit is tried again after these pauses, before it is given up.
COMMIT_PAUSES = (0.2, 1.0)


@dataclass
class Workplace:
    """What the turns of one worker share."""

    store: Store
    streams: Streams
    rivals: Rivals
    lines: Lines = field(default_factory=Lines)
    slots: dict[str, Slots] = field(default_factory=lambda: defaultdict(Slots))
    # Answers that turns of one kind share for a moment, under keys of their own.
    answers: dict[Hashable, asyncio.Task[Any]] = field(default_factory=dict)
    draining: bool = False


class Halted(Exception):
    """The turn was told to let go, or its time is up."""


class LeasedLoop:
    def __init__(self, place: Workplace, lease: Lease, job: Job) -> None:
        self.place, self.lease, self.job = place, lease, job
        self.source = {"run": lease.run_id, "turn": lease.turn_id, "agent": job.agent}
        self.steps, self.seconds = job.steps, job.seconds
        self.halted = False
        self.timer: tuple[asyncio.Timeout, float] | None = None

    async def run(self) -> None:
        """Works until the turn has left `running`. On `Halted` it commits `give_up`."""
        raise NotImplementedError

    def halt(self) -> None:
        """Cuts the slow work short. A commit is never cut short."""
        if not self.halted and self.timer and not self.timer[0].expired():
            timer, grace = self.timer
            timer.reschedule(asyncio.get_running_loop().time() + grace)
        self.halted = True

    @asynccontextmanager
    async def interruptible(self, *, timed: bool = True, grace: float = 0) -> AsyncIterator[None]:
        limit = self.job.timeout_seconds
        left = limit - self.seconds if timed and limit is not None else None
        if self.halted or (left is not None and left <= 0):
            if not grace:
                raise Halted
            left = grace
        started = time.monotonic()
        try:
            async with asyncio.timeout(left) as timer:
                self.timer = timer, grace
                yield
        except TimeoutError:
            if not timer.expired():
                raise
            raise Halted from None
        finally:
            self.timer = None
            if timed:
                self.seconds += time.monotonic() - started

    async def commit(self, write: Callable[[Turn], T], provider: str = "") -> T:
        """Runs `write` under the run's lock. If it finds the turn `interrupted`, it must start nothing."""
        fenced = partial(self._fenced, write, leaving=self.halted or self.place.draining)
        result = await self.place.store.write([self.lease.run_id], fenced, provider)
        self.steps += 1
        return result

    async def keep(self, commit: Callable[[], Awaitable[T]]) -> T:
        """Commits something that cannot be had again for nothing."""
        for pause in COMMIT_PAUSES:
            try:
                return await commit()
            except LeaseLost:
                raise
            except Exception:
                log.exception(
                    "A step of turn %s failed to commit, and will be tried again", self.lease.turn_id
                )
                await asyncio.sleep(pause)
        return await commit()

    def give_up(self, turn: Turn) -> None:
        give_back(turn)
        (let_go if self.halted else time_out)(turn)

    def _fenced(self, write: Callable[[Turn], T], *, leaving: bool) -> T:
        """Runs on the database thread, while this turn's coroutine waits for it."""
        turn = self.lease.current_turn()
        if turn.steps != self.steps:
            raise LeaseLost
        change(turn, steps=turn.steps + 1, seconds=self.seconds)
        if turn.status == TurnStatus.RUNNING and (leaving or self.job.is_outdated(turn)):
            # What has happened is recorded, and whoever claims the turn next starts what follows.
            change(turn, interrupted=True)
        return write(turn)


# By the name that a kind of turn gives as its `loop`. Apps add theirs in `AppConfig.ready`.
LOOPS: dict[str, str] = {
    "native": "opc_site.worker.turn_loop.TurnLoop",
    "program": "opc_site.worker.external.loop.ProgramLoop",
}


def register_loop(name: str, path: str) -> None:
    """`path` is the dotted path of a LeasedLoop, which is imported when a turn first needs it."""
    LOOPS[name] = path
