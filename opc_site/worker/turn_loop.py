"""One turn's slow work: asking the model and running actions, with a commit after each."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from opc_site.engine.budgets import Blocked, Granted, give_back, reserve, settle
from opc_site.engine.gate import Ruling, ruling
from opc_site.engine.models import Action, CallOutcome, Message, Turn, TurnStatus
from opc_site.engine.rows import change
from opc_site.engine.threads import History, take_appended
from opc_site.llm.call import call_model
from opc_site.llm.messages import Draft, ModelError, Request, ToolSpec, Usage
from opc_site.llm.resolved import Model
from opc_site.llm.sizes import message_bytes
from opc_site.llm.window import fit, input_bound
from opc_site.text import storable
from opc_site.tools.tool import Caller, Effect, Outcome, OutcomeUnknown, Tool, ToolError
from opc_site.tools.workspace import Workspace
from opc_site.tools.workspace.threads import off_loop
from opc_site.worker import steps
from opc_site.worker.jobs import Job
from opc_site.worker.leases import Lease, LeaseLost, attempt_failed, let_go, time_out
from opc_site.worker.lines import Lines, Slots
from opc_site.worker.store import Store
from opc_site.worker.streaming import Streams

log = logging.getLogger(__name__)

# A quick write gets this long to finish after a stop, so that its outcome is known.
ACTION_GRACE_SECONDS = 0.5
# A reply or an outcome that fails to commit is tried again after these pauses, before it is given up.
COMMIT_PAUSES = (0.2, 1.0)

Write = Callable[[Turn], Action | None]


@dataclass
class Workplace:
    """What the turns of one worker share."""

    store: Store
    streams: Streams
    lines: Lines = field(default_factory=Lines)
    slots: dict[str, Slots] = field(default_factory=lambda: defaultdict(Slots))
    draining: bool = False


@dataclass(frozen=True, slots=True)
class Order:
    action_id: str
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Step:
    """What a commit added to the thread, and what comes next. With nothing next, the turn needs a slot."""

    appended: list[Message]
    added_tokens: int
    next: Order | Granted | Blocked | None
    over: bool


class Halted(Exception):
    """The turn was told to let go, or its time is up."""


class TurnLoop:
    def __init__(self, place: Workplace, lease: Lease, job: Job) -> None:
        self.place, self.lease, self.job = place, lease, job
        self.source = {"run": lease.run_id, "turn": lease.turn_id, "agent": job.agent}
        self.steps, self.seconds = job.steps, job.seconds
        self.model: Model | None = None
        self.tools: dict[str, Tool] = {}
        self.offered: list[ToolSpec] = []
        # No fewer tokens than the next request will have.
        self.input_tokens = 0
        self.has_slot = False
        self.halted = False
        self.timer: tuple[asyncio.Timeout, float] | None = None

    def halt(self) -> None:
        """Cuts the slow work short. A commit is never cut short."""
        if not self.halted and self.timer and not self.timer[0].expired():
            timer, grace = self.timer
            timer.reschedule(asyncio.get_running_loop().time() + grace)
        self.halted = True

    async def run(self) -> None:
        try:
            step = await self._begin()
            while not step.over:
                if isinstance(step.next, Order):
                    step = await self._act(step.next)
                elif isinstance(step.next, Granted):
                    step = await self._ask(step.next)
                else:
                    step = await self._queue(step.next)
        except Halted:
            await self._commit(self._give_up)
        except ModelError as error:
            await self._commit(partial(_fail, error=error))
        finally:
            self._free_slot()

    async def _begin(self) -> Step:
        job = self.job
        async with self._interruptible(timed=False):
            if job.model is not None:
                self.model = await job.catalog.open(
                    job.model, partial(self.place.streams.report, self.source)
                )
            self.tools = await job.toolbox.open()
        self.offered = [
            ToolSpec(tool.name, tool.description, tool.parameters)
            for tool in self.tools.values()
            if ruling(tool, policy=job.policy, reach=job.reach) != Ruling.REFUSE
        ] + job.calls
        if self.model:
            self.input_tokens = input_bound(self._request(self.model))
        begin = partial(steps.begin, tools=self.tools, system=job.history.system)
        if job.unrecorded_action:
            return await self._commit_with_leftovers(job.unrecorded_action, begin)
        return await self._commit(begin)

    async def _ask(self, granted: Granted) -> Step:
        assert self.model
        model, draft, before = self.model, Draft(), self.seconds
        request, sent = self._request(model, granted.max_output), False
        try:
            with self.place.streams.showing(self.source, draft):
                async with self._interruptible():
                    sent = True
                    reply = await call_model(model, request, draft)
        except (Halted, ModelError) as error:
            if not sent:
                raise
            # A request that is given up may be billed even if no answer had begun.
            usage = model.estimate(request, draft) if draft.accepted or isinstance(error, Halted) else Usage()
            ended = partial(self._unfinished_call, usage=usage, error=error, seconds=self.seconds - before)
            self._free_slot()
            return await self._commit(ended)
        self._free_slot()
        self.input_tokens = input_bound(request) if reply.usage.estimated else reply.usage.input_tokens
        self.input_tokens += reply.usage.output_tokens
        return await self._keep(
            partial(steps.record_reply, tools=self.tools, reply=reply, seconds=self.seconds - before)
        )

    async def _act(self, order: Order) -> Step:
        job = self.job
        caller = Caller(job.team_id, job.session_id, job.thread_id, job.agent, order.action_id, job.grants)
        outcome: Outcome | OutcomeUnknown
        try:
            async with self._interruptible(grace=ACTION_GRACE_SECONDS):
                outcome = await self.tools[order.tool].run(caller, order.arguments)
        except ToolError as error:
            outcome = Outcome(str(error), failed=True)
        except OutcomeUnknown as error:
            outcome = error
        except Halted:
            if self.tools[order.tool].effect == Effect.READ:
                raise
            return await self._commit_with_leftovers(order.action_id, self._give_up)
        record = partial(steps.record_action, tools=self.tools, action_id=order.action_id, outcome=outcome)
        return await self._keep(record)

    async def _queue(self, blocked: Blocked | None) -> Step:
        """Waits until the next call may start."""
        assert self.model
        place, team_id, at_front = self.place, self.job.team_id, False
        while True:
            async with self._interruptible(timed=False):
                if blocked:
                    await place.lines.join(blocked.scope, team_id, at_front=at_front)
                await place.slots[self.model.provider_key].take(self.model.concurrency, team_id)
                self.has_slot = True
            step = await self._commit(lambda turn: None)
            if not isinstance(step.next, Blocked):
                if blocked:
                    place.lines.nudge(blocked.scope)
                return step
            blocked, at_front = step.next, blocked is not None

    @asynccontextmanager
    async def _interruptible(self, *, timed: bool = True, grace: float = 0) -> AsyncIterator[None]:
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

    async def _commit_with_leftovers(self, action_id: str, write: Write) -> Step:
        outcome = await off_loop(Workspace(self.job.session_id).record_changes)

        def both(turn: Turn) -> Action | None:
            steps.record_leftovers(turn, action_id=action_id, outcome=outcome)
            return write(turn)

        return await self._keep(both)

    async def _keep(self, write: Write) -> Step:
        """Commits something that cannot be had again for nothing."""
        for pause in COMMIT_PAUSES:
            try:
                return await self._commit(write)
            except LeaseLost:
                raise
            except Exception:
                log.exception(
                    "A step of turn %s failed to commit, and will be tried again", self.lease.turn_id
                )
                await asyncio.sleep(pause)
        return await self._commit(write)

    async def _commit(self, write: Write) -> Step:
        """If a slot is free, the next call's reservation goes in the same transaction."""
        model, place = self.model, self.place
        if model and not self.has_slot:
            self.has_slot = place.slots[model.provider_key].try_take(model.concurrency)
        provider = model.provider_key if model else ""
        apply = partial(self._apply, write, leaving=self.halted or place.draining)
        step = await place.store.write([self.lease.run_id], apply, provider)
        self.steps += 1
        self.input_tokens += step.added_tokens
        for message in step.appended:
            self.job.history.add(message)
        if not isinstance(step.next, Granted):
            self._free_slot()
        if not isinstance(step.next, Blocked):
            place.lines.nudge(self.lease.run_id, self.job.team_id, provider)
        return step

    def _apply(self, write: Write, *, leaving: bool) -> Step:
        """Runs on the database thread, while this turn's coroutine waits for it."""
        turn = self.lease.current_turn()
        if turn.steps != self.steps:
            raise LeaseLost
        change(turn, steps=turn.steps + 1, seconds=self.seconds)
        if turn.status == TurnStatus.RUNNING and (leaving or self.job.is_outdated(turn)):
            # What has happened is recorded, and whoever claims the turn next starts what follows.
            change(turn, interrupted=True)
        action = write(turn)
        if turn.status == TurnStatus.RUNNING and not (action or turn.interrupted):
            steps.tell(turn)
        appended, added = take_appended(turn), History()
        for message in appended:
            added.add(message)
        tokens = len(added.system.encode()) + sum(map(message_bytes, added.messages))
        after: Order | Granted | Blocked | None = None
        if action:
            after = Order(action.id, action.tool, action.arguments)
        elif turn.interrupted:
            let_go(turn)
        elif turn.status == TurnStatus.RUNNING and self.model and self.has_slot:
            after = reserve(turn, model=self.model, input_tokens=self._capped(self.input_tokens + tokens))
        return Step(appended, tokens, after, over=turn.status != TurnStatus.RUNNING)

    def _capped(self, tokens: int) -> int:
        """What does not fit the window is cut before it is sent, at three bytes a token."""
        assert self.model
        return min(tokens, 3 * self.model.window)

    def _request(self, model: Model, max_output: int = 0) -> Request:
        job = self.job
        return fit(
            Request(
                job.history.system, job.history.messages, self.offered, job.results, job.effort, max_output
            ),
            model,
        )

    def _unfinished_call(self, turn: Turn, *, usage: Usage, error: Exception, seconds: float) -> None:
        if isinstance(error, ModelError):
            settle(turn, usage, outcome=CallOutcome.FAILED, seconds=seconds, error=storable(str(error)))
            _fail(turn, error=error)
        else:
            settle(turn, usage, outcome=CallOutcome.ABORTED, seconds=seconds)
            self._give_up(turn)

    def _give_up(self, turn: Turn) -> None:
        give_back(turn)
        (let_go if self.halted else time_out)(turn)

    def _free_slot(self) -> None:
        if self.has_slot and self.model:
            self.place.slots[self.model.provider_key].give_up()
            self.has_slot = False


def _fail(turn: Turn, *, error: ModelError) -> None:
    attempt_failed(
        turn,
        error=storable(str(error)),
        retryable=error.retryable,
        retry_after=error.retry_after,
        needs_person=error.needs_person,
    )
