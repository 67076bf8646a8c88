"""The manager's one decision: who answers, and how."""

from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _

from opc_site.engine.calls import Choices, EngineCall
from opc_site.engine.checkpoints import CheckpointKind, Response
from opc_site.engine.kinds import Reach, TurnKind
from opc_site.engine.models import Checkpoint, Turn
from opc_site.engine.rows import change, create
from opc_site.text import clip
from roundtable.briefing import prompts, question
from roundtable.calls import Brief, Dispatch
from roundtable.models import Assignment, Format, Phase
from roundtable.plans.calls import ONE_PLAN, Delegation
from roundtable.table import Table, table_by_id

CLARIFICATION = "clarification"
TRY_AGAIN = "No expert was started. Say how you would like it answered, and the manager will choose again."


class DispatchTurn(TurnKind):
    name = "dispatch"
    doing = _("choosing experts")
    advised = True
    reach = Reach.READ

    def results(self, turn: Turn) -> Sequence[type[EngineCall]]:
        return (Dispatch, Delegation) if _may_delegate(turn) else (Dispatch,)

    def tiny_results(self, turn: Turn) -> Sequence[type[EngineCall]]:
        return (Dispatch,)

    def turn_away(self, turn: Turn, name: str, *, again: bool) -> str:
        return ONE_PLAN if again and name == Delegation.tool and _may_delegate(turn) else ""

    def choices(self, turn: Turn) -> Choices:
        table = table_by_id(turn.run, turn.subject)
        return {"mode": [*Format.values, CLARIFICATION], "agent": list(table.candidates)}

    def prompt(self, turn: Turn) -> str:
        table = table_by_id(turn.run, turn.subject)
        discussion = table.discussion
        if discussion.refusal:
            return prompts("plan_refused", refusal=discussion.refusal)
        if discussion.clarification:
            return prompts("dispatch_again", discussion=discussion)
        asked = question(table, turn, seat=False)
        return prompts("dispatch", question=asked, roster=discussion.roster, offers=discussion.capabilities)

    def accept(self, turn: Turn, result: Dispatch | Delegation) -> None:
        table = table_by_id(turn.run, turn.subject)
        if isinstance(result, Delegation):
            change(table.discussion, phase=Phase.PLANNING, delegation=result.model_dump(), turn=None)
            return
        mode = result.mode.strip().lower()
        strangers = [brief.agent for brief in result.assignments if brief.agent not in table.candidates]
        if mode == CLARIFICATION:
            asked = result.question or result.reason or "Could you say more about what you need?"
            _ask_person(table, "asked", asked)
        elif mode not in Format.values:
            unclear(table, "unknown_mode", f"chose an unknown mode, “{clip(result.mode, 200)}”")
        elif mode == Format.MANAGER_ONLY:
            phase = Phase.DONE if result.answer.strip() else Phase.ANSWERING
            change(
                table.discussion,
                phase=phase,
                mode=mode,
                reason=result.reason,
                answer=result.answer,
                turn=None,
            )
        elif strangers:
            names = clip(", ".join(strangers), 300)
            unclear(table, "unknown_seat", f"named a seat that is not a candidate: {names}")
        elif not result.assignments:
            unclear(table, "unreadable", f"gave an unreadable plan: the mode {mode} with no assignments")
        else:
            assign_seats(table, result.assignments, mode=mode, reason=result.reason)

    def accept_text(self, turn: Turn, text: str, problem: str) -> None:
        unclear(table_by_id(turn.run, turn.subject), "unreadable", f"gave an unreadable plan: {problem}")


def _may_delegate(turn: Turn) -> bool:
    return bool(table_by_id(turn.run, turn.subject).settings.plan_providers)


def assign_seats(table: Table, briefs: Sequence[Brief], *, mode: str, reason: str) -> None:
    """A seat that is named twice gets both goals, in its first place."""
    by_agent: dict[str, list[Brief]] = {}
    for brief in briefs:
        by_agent.setdefault(brief.agent, []).append(brief)
    if mode == Format.SINGLE and len(by_agent) > 1:
        mode = Format.PARALLEL
    change(table.discussion, phase=Phase.SPEAKING, mode=mode, reason=reason, turn=None)
    table.assignments = [
        create(
            Assignment(
                run=table.run,
                discussion=table.discussion,
                agent=table.candidates[slug],
                thread_id=table.thread_for(table.candidates[slug], "seat"),
                position=position,
                goal="\n".join(dict.fromkeys(brief.goal for brief in given)),
                requirements=list(dict.fromkeys(line for brief in given for line in brief.requirements)),
            )
        )
        for position, (slug, given) in enumerate(by_agent.items())
    ]
    table.contributions, table.reviews = [], []


def unclear(table: Table, reason: str, what_happened: str) -> None:
    _ask_person(table, reason, f"{table.settings.manager} {what_happened}. {TRY_AGAIN}")


def _ask_person(table: Table, reason: str, prompt: str) -> None:
    change(table.discussion, phase=Phase.CLARIFYING, unclear_reason=reason, unclear_prompt=prompt, turn=None)


class Clarification(CheckpointKind):
    name = CLARIFICATION
    label = _("Clarification")

    def resolve(self, checkpoint: Checkpoint, response: Response) -> None:
        discussion = table_by_id(checkpoint.run, checkpoint.subject).discussion
        asked = f"Q: {checkpoint.prompt}\nA: " if checkpoint.reason == "asked" else ""
        clarification = f"{discussion.clarification}\n{asked}{response.text}".strip()
        change(discussion, phase=Phase.DISPATCHING, clarification=clarification, refusal="", refusals=0)
