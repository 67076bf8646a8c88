"""Answers a running program's requests and calls, records its actions, and says when it must pause."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from opc_site.engine.models import ActionStatus, Turn, TurnStatus
from opc_site.engine.threads import take_appended
from opc_site.limits import PROGRAM_OUTPUT_BYTES
from opc_site.llm.messages import ModelError, ToolCall, ToolSpec
from opc_site.llm.results import new_call_id
from opc_site.text import clip
from opc_site.tools.tool import Effect, Outcome
from opc_site.tools.workspace import Workspace
from opc_site.tools.workspace.threads import off_loop
from opc_site.worker.external import ledger
from opc_site.worker.external.deeds import Deed
from opc_site.worker.leased import LeasedLoop

T = TypeVar("T")
TAKEN = "Received. End your reply now. If there is more to do, the answer comes in the next message."


class Doorman:
    def __init__(self, loop: LeasedLoop, specs: Sequence[ToolSpec], workspace: Path) -> None:
        self.loop, self.workspace = loop, workspace
        self.names = {spec.name for spec in specs}
        self.results = {spec.name for spec in loop.job.results}
        self.calls: list[ToolCall] = []
        # The prompt must end: something waits for a person, or the program will not wait for an answer.
        self.must_pause = False

    @property
    def has_result(self) -> bool:
        return any(call.name in self.results for call in self.calls)

    def take(self, name: str, arguments: Any) -> str:
        """Keeps a call to our server for the reply."""
        text = json.dumps(arguments, ensure_ascii=False)
        if (
            self.must_pause
            or self.has_result
            or any((name, text) == (c.name, c.arguments) for c in self.calls)
        ):
            self.must_pause = True
            return "Not taken. End your reply now."
        self.calls.append(ToolCall(new_call_id(), name, text))
        return TAKEN

    def check_count(self, tool_calls: int) -> None:
        if tool_calls > (cap := self.loop.job.max_calls):
            raise ModelError(
                f"it reached the limit of {cap} calls in one turn.", retryable=False, about_request=True
            )

    async def permit(self, deed: Deed) -> bool | None:
        if deed.calls_one_of(self.names):
            return True
        if self.must_pause:
            deed.settled = True
            return None
        # Another mode could be one in which it does not ask.
        if deed.kind == "switch_mode" or self.has_result:
            deed.settled = True
            return False
        earlier = deed.action_id
        tool = await off_loop(partial(deed.rated, self.workspace))
        arguments = deed.arguments

        def judge(turn: Turn) -> tuple[str, str] | None:
            if turn.status != TurnStatus.RUNNING or turn.interrupted:
                return None
            if earlier:
                step = Outcome("It was allowed, and the program then asked for the next step.")
                ledger.record(turn, action_id=earlier, tool=tool, arguments=arguments, outcome=step)
            return ledger.request(turn, tool=tool, arguments=arguments)

        action_id, status = await self.commit(judge) or ("", "")
        allowed = status == ActionStatus.RUNNING
        deed.action_id, deed.settled = action_id if allowed else "", not allowed
        if allowed or status == ActionStatus.REFUSED:
            return allowed
        self.must_pause = True
        return None

    async def note(self, deed: Deed) -> None:
        if deed.settled or deed.calls_one_of(self.names):
            return
        if not deed.has_ended:
            self.loop.place.streams.report(self.loop.source, deed.title)
            return
        deed.settled = True
        tool, found = await off_loop(partial(deed.rated, self.workspace)), Outcome("")
        if deed.action_id and tool.effect != Effect.READ:
            found = await off_loop(Workspace(self.loop.job.session_id).record_changes)
        outcome = replace(
            found, text=clip(deed.output, PROGRAM_OUTPUT_BYTES), failed=deed.fields["status"] == "failed"
        )
        await self.commit(
            partial(
                ledger.record, action_id=deed.action_id, tool=tool, arguments=deed.arguments, outcome=outcome
            )
        )

    async def commit(self, write: Callable[[Turn], T]) -> T:
        """A commit while the program runs. It halts the loop if the turn is no longer to go on."""

        def apply(turn: Turn) -> tuple[T, list[Any], bool]:
            return (
                write(turn),
                take_appended(turn),
                turn.status == TurnStatus.RUNNING and not turn.interrupted,
            )

        result, appended, goes_on = await self.loop.keep(partial(self.loop.commit, apply))
        for message in appended:
            self.loop.job.history.add(message)
        if not goes_on:
            self.loop.halt()
        return result
