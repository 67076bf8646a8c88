"""Actions that seats proposed, and the ledger as the synthesis is told it."""

from collections import Counter
from collections.abc import Collection

import orjson
from django.db.models import QuerySet

from opc_site.engine.models import Action, ActionStatus, WritePolicy
from opc_site.engine.rows import change, fetch
from opc_site.engine.turns import add_turn
from opc_site.prepared import prepared
from opc_site.text import clip
from opc_site.tools.registry import load_tools
from opc_site.tools.tool import Effect
from roundtable.models import Assignment
from roundtable.table import Table

LEDGER_LINES = 60
OUTCOMES = {
    ActionStatus.PROPOSED: "only proposed, not run",
    ActionStatus.EXECUTED: "executed",
    ActionStatus.FAILED: "failed",
    ActionStatus.REFUSED: "refused, not run",
    ActionStatus.UNKNOWN: "unknown whether it ran",
}


def carry_out(seat: Assignment) -> None:
    """Sends the seat's proposals to the gate, in a turn that asks no model."""
    run, agent = seat.run, seat.agent
    turn = add_turn(run, kind="proposals", agent=agent, thread_id=seat.thread_id, subject=seat.id)
    change(seat, turn=turn, proposes=False)
    trusted = (
        load_tools(run.team_id, agent.tools).known if run.session.write_policy == WritePolicy.AUTO else {}
    )
    for action in fetch(run, run.actions.filter(subject=seat.id, turn=None).exclude(tool="").order_by("seq")):
        change(action, turn=turn, must_ask=action.must_ask or action.tool not in trusted)


def ledger(table: Table) -> list[str]:
    return ledger_lines({seat.id: seat.agent.name for seat in table.assignments})


@prepared
def _actions(subjects: Collection[str]) -> QuerySet[Action]:
    return Action.objects.filter(subject__in=subjects).order_by("seq")


def ledger_lines(names: dict[str, str]) -> list[str]:
    """A line for each action of these subjects, under its name. An agent's own reads are only counted."""
    lines, reads = [], Counter[str]()
    for action in _actions(names):
        if action.call_id and action.effect == Effect.READ and action.status == ActionStatus.EXECUTED:
            reads[f"{names[action.subject]}: {action.tool}"] += 1
        else:
            lines.append(f"{names[action.subject]}: {_describe(action)}")
    lines += [f"{read}: executed, {count} times" for read, count in reads.items()]
    if len(lines) > LEDGER_LINES:
        lines[LEDGER_LINES:] = [f"and {len(lines) - LEDGER_LINES} more"]
    return lines


def _describe(action: Action) -> str:
    call = f"{action.tool} {orjson.dumps(action.arguments, default=str).decode()}" if action.tool else ""
    what = clip(" ".join(filter(None, [action.description, call])), 400)
    # A seat has read the results of its own calls. Nobody has read those of its proposals.
    result = clip(action.result, 300 if action.call_id else 4000)
    outcome = OUTCOMES.get(ActionStatus(action.status), "not run")
    # One line each, so that a model's words cannot pose as an entry.
    return " ".join(f"[{outcome}] {what}{f' -> {result}' if result else ''}".split())
