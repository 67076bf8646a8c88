"""A program's own actions at the gate and in the ledger. All of it runs under the run's lock."""

from typing import Any

from opc_site.agents.runners import PROGRAM_TOOL
from opc_site.engine.actions import close_action, record_files, record_outcome, report, unfinished_actions
from opc_site.engine.gate import admit
from opc_site.engine.models import Action, ActionStatus, Turn, TurnStatus
from opc_site.engine.prompting import Prompts
from opc_site.engine.rows import change, create, fetch, get
from opc_site.engine.threads import append
from opc_site.engine.turns import move
from opc_site.llm.results import new_call_id
from opc_site.tools.tool import Effect, Outcome, Risk, Tool
from opc_site.worker.external.wording import as_json

prompts = Prompts(__file__)
UNDECIDED = (ActionStatus.AWAITING_APPROVAL, ActionStatus.UNKNOWN)


def request(turn: Turn, *, tool: Tool, arguments: dict[str, Any]) -> tuple[str, str]:
    """Gives the action's id and status. An approval is used up by the first request that is the same."""
    approved = (
        action
        for action in _open_actions(turn)
        if (action.status, action.tool, action.arguments) == (ActionStatus.PROPOSED, tool.name, arguments)
    )
    action = next(approved, None) or _enter(turn, tool.name, arguments)
    admit(turn, action, tool)
    return action.id, action.status


def record(turn: Turn, *, action_id: str, tool: Tool, arguments: dict[str, Any], outcome: Outcome) -> None:
    """With no `action_id`, the program's own rules let it run without asking."""
    if action_id:
        action = get(turn.run, Action, action_id)
    else:
        action = _enter(turn, tool.name, arguments, effect=tool.effect, risk=tool.risk)
    record_outcome(action, outcome)
    if turn.status == TurnStatus.RUNNING:
        change(turn, lost_leases=0, error="")


def record_workspace(turn: Turn, found: Outcome) -> None:
    """Credits the program with the changes that none of its finished actions accounts for."""
    begun = (ActionStatus.RUNNING, ActionStatus.UNKNOWN)
    cut_short = [action for action in _open_actions(turn) if action.status in begun]
    if cut_short:
        record_files(cut_short[0], found)
    elif found.changes:
        action = _enter(turn, f"{PROGRAM_TOOL}changes", {}, effect=Effect.WRITE, risk=Risk.R1)
        close_action(action, ActionStatus.EXECUTED, "These files had changed when the program ended.")
        record_files(action, found)


def hear_decisions(turn: Turn) -> None:
    """Waits while a person has yet to decide on an action. Then it tells the thread what they decided."""
    if undecided := [action for action in _open_actions(turn) if action.status in UNDECIDED]:
        for action in undecided:
            admit(turn, action, None)
        move(turn, TurnStatus.WAITING)
        return
    told = turn.messages.filter(role="user").order_by("id").values_list("seq", flat=True).last() or 0
    asked = turn.run.checkpoints.filter(turn=turn, seq__gt=told, action__tool__startswith=PROGRAM_TOOL)
    if decided := fetch(turn.run, turn.actions.filter(id__in=asked.values("action")).order_by("seq")):
        news = [(each.tool, as_json(each.arguments), each.finished_at and report(each)) for each in decided]
        append(turn, role="user", text=prompts("decisions", news=news))


def drop_unused(turn: Turn) -> None:
    """An approval does not outlive its turn."""
    for action in _open_actions(turn):
        if action.status == ActionStatus.PROPOSED:
            close_action(action, ActionStatus.REFUSED, "The program did not make this request again.")


def _open_actions(turn: Turn) -> list[Action]:
    return [action for action in unfinished_actions(turn) if action.tool.startswith(PROGRAM_TOOL)]


def _enter(turn: Turn, tool: str, arguments: dict[str, Any], **rating: Any) -> Action:
    return create(
        Action(
            run=turn.run,
            turn=turn,
            agent=turn.agent,
            subject=turn.subject,
            call_id=f"{PROGRAM_TOOL}{new_call_id()}",
            tool=tool,
            arguments=arguments,
            **rating,
        )
    )
