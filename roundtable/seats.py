"""A seat's turns: speaking, reviewing the others, and carrying out what it proposed."""

from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _

from opc_site.engine.kinds import Reach, TurnKind
from opc_site.engine.models import Action, Turn
from opc_site.engine.rows import change, create
from opc_site.tools.registry import load_tools
from roundtable.briefing import prompts, question
from roundtable.calls import Findings, Opinion
from roundtable.models import Contribution, CrossReview, Format, SchemaStatus
from roundtable.table import seat_of

MAX_PROPOSALS = 50


class SeatTurn(TurnKind):
    name = "seat"
    doing = _("answering")
    advised = True

    def results(self, turn: Turn) -> Sequence[type[Findings]]:
        return (Findings,)

    def prompt(self, turn: Turn) -> str:
        table, seat = seat_of(turn)
        mode = table.discussion.mode
        others: list[Contribution] = []
        if mode in (Format.CHAIN, Format.GROUP_CHAT):
            for said in table.contributions:
                others = [] if said.assignment is seat else [*others, said]
        return prompts(
            "seat",
            question=question(table, turn, seat=True) if seat.round == 1 else "",
            seat=seat,
            others=others,
            group_chat=mode == Format.GROUP_CHAT,
        )

    def accept(self, turn: Turn, result: Findings) -> None:
        _record(turn, result, SchemaStatus.VALID)

    def accept_text(self, turn: Turn, text: str, problem: str) -> None:
        # Nothing can be known of whether it has more to say, and it must not keep a group chat going.
        _record(turn, Findings(summary=text, done=True), SchemaStatus.INVALID)


def _record(turn: Turn, result: Findings, schema_status: SchemaStatus) -> None:
    table, seat = seat_of(turn)
    if schema_status == SchemaStatus.INVALID and not result.summary.strip():
        change(seat, error=f"{seat.agent.name} gave an empty reply.")
        return
    table.contributions.append(
        create(
            Contribution(
                run=turn.run,
                assignment=seat,
                round=seat.round,
                summary=result.summary,
                findings=result.findings,
                done=result.done,
            )
        )
    )
    for proposal in result.proposed_actions[:MAX_PROPOSALS]:
        create(
            Action(
                run=turn.run,
                agent=seat.agent,
                subject=seat.id,
                description=proposal.text,
                tool=proposal.tool.strip(),
                arguments=proposal.arguments,
            )
        )
    change(
        seat,
        schema_status=SchemaStatus.INVALID if seat.schema_status == SchemaStatus.INVALID else schema_status,
        proposes=seat.proposes or any(proposal.tool.strip() for proposal in result.proposed_actions),
    )


class CrossReviewTurn(TurnKind):
    name = "cross_review"
    doing = _("reviewing the other answers")
    advised = True
    reach = Reach.READ

    def results(self, turn: Turn) -> Sequence[type[Opinion]]:
        return (Opinion,)

    def prompt(self, turn: Turn) -> str:
        table, seat = seat_of(turn)
        return prompts(
            "cross_review", others=[said for said in table.contributions if said.assignment is not seat]
        )

    def accept(self, turn: Turn, result: Opinion) -> None:
        self._record(turn, agreements=result.agreements, disagreements=result.disagreements)

    def accept_text(self, turn: Turn, text: str, problem: str) -> None:
        self._record(turn, text=text)

    def _record(self, turn: Turn, **said: object) -> None:
        table, seat = seat_of(turn)
        table.reviews.append(create(CrossReview(run=turn.run, assignment=seat, **said)))


class ProposalsTurn(TurnKind):
    name = "proposals"
    doing = _("carrying out proposed actions")
    asks_model = False

    def tool_names(self, turn: Turn) -> Sequence[str]:
        """One grant may widen another, as network access does the shell. Only the agent's own can do that."""
        proposed = list(turn.actions.values_list("tool", flat=True))
        tools = load_tools(turn.run.team_id, proposed).known
        return [*turn.agent.tools, *(name for name in proposed if name in tools)]
