"""The native loop, with a program in the model's place. Its reply goes through the same steps."""

from functools import partial

from opc_site.engine.actions import interrupt_actions
from opc_site.engine.budgets import Granted, settle
from opc_site.engine.kinds import Reach
from opc_site.engine.models import Action, CallOutcome, Turn, TurnStatus
from opc_site.llm.clients import import_once
from opc_site.llm.messages import ModelError, Reply, Usage
from opc_site.tools.tool import Outcome
from opc_site.tools.workspace import Workspace
from opc_site.tools.workspace.threads import off_loop
from opc_site.worker import steps
from opc_site.worker.external import ledger, memory
from opc_site.worker.leased import Halted
from opc_site.worker.turn_loop import Step, TurnLoop, Write


class ProgramLoop(TurnLoop):
    async def _begin(self) -> Step:
        if problem := self.job.runner.problem():
            raise ModelError(problem, retryable=False)
        async with self.interruptible(timed=False):
            await import_once("opc_site.worker.external.visit")
        return await super()._begin()

    async def _ask(self, granted: Granted) -> Step:
        from opc_site.worker.external.visit import Visit

        assert self.model
        before, visit = self.seconds, Visit(self, self.model, self.offered)
        ending: Reply | Halted | ModelError
        try:
            ending = await visit.reply()
        except (Halted, ModelError) as error:
            if not visit.has_started:
                raise
            ending = error
        self._free_slot()
        found = Outcome("")
        if self.job.reach == Reach.ALL:
            found = await off_loop(Workspace(self.job.session_id).record_changes)
        usage, seconds = visit.meter.usage(), self.seconds - before
        if isinstance(ending, ModelError) and not visit.meter.has_heard_a_model:
            usage = Usage()
        self.input_tokens = max(self.input_tokens, visit.meter.context_tokens)

        def record(turn: Turn) -> Action | None:
            ledger.record_workspace(turn, found)
            interrupt_actions(turn)
            if isinstance(ending, ModelError):
                memory.forget(turn)
            if not isinstance(ending, Reply):
                self._unfinished_call(turn, usage=usage, error=ending, seconds=seconds)
                return None
            history = self.job.history
            if visit.was_paused and not ending.message.calls:
                memory.note_heard(turn, messages=len(history.messages), system=history.system)
                settle(turn, usage, outcome=CallOutcome.COMPLETED, seconds=seconds)
                return None
            said = ending.message.text.strip() or ending.message.calls or self.job.results or ending.cut_off
            memory.note_heard(turn, messages=len(history.messages) + bool(said), system=history.system)
            return steps.record_reply(turn, self.tools, reply=ending, seconds=seconds)

        return await self._keep(record)

    def _apply(self, write: Write, turn: Turn) -> Step:
        return super()._apply(partial(_with_decisions, write), turn)


def _with_decisions(write: Write, turn: Turn) -> Action | None:
    action = write(turn)
    if turn.status == TurnStatus.RUNNING and not (action or turn.interrupted):
        ledger.hear_decisions(turn)
    elif turn.status == TurnStatus.COMPLETED:
        ledger.drop_unused(turn)
    elif turn.status == TurnStatus.FAILED:
        memory.forget(turn)
    return action
