"""Review cards, and what a verdict does to its item."""

from collections.abc import Mapping, Sequence

from django.utils.translation import gettext_lazy as _

from company.briefing import review_prompt
from company.calls import SubmitVerdict
from company.items import move, open_card, tell
from company.models import NoticeKind, Outcome, ReviewCard, Role, WorkItem
from company.office import Office, OnItem, office_of
from company.phases import Phase
from opc_site.engine.calls import Choices
from opc_site.engine.kinds import Reach
from opc_site.engine.models import Turn, TurnStatus
from opc_site.engine.rows import change, create, get, get_many
from opc_site.engine.threads import new_thread, take_part
from opc_site.engine.turns import add_turn

MAX_PARSE_RETRIES = 2
APPROVALS = {"approve", "approved", "pass", "passed", "accept", "accepted"}
REJECTIONS = {"reject", "rejected", "fail", "failed", "rework", "revise", "needs_rework", "changes_requested"}
WHY_UNVERIFIED = {
    Outcome.PARSE_FAILED_AUTO_DONE: "No verdict could be read.",
    Outcome.AUTO_DONE_REWORK_CAP: "It is still rejected at the rework limit.",
}


def keep_in_review(office: Office, item: WorkItem) -> None:
    """Makes sure that an item in review has a card, and that the card has a turn."""
    if not (card := open_card(item)):
        if not (reviewer := _reviewer(office, item)):
            move(office, item, Phase.AWAITING_HUMAN, cause="No other agent can review it.")
            return
        attempts = item.cards.order_by("-attempt").values_list("attempt", flat=True)
        card = create(
            ReviewCard(
                run=office.run,
                work_item=item,
                report_id=item.report_id,
                attempt=(attempts.first() or 0) + 1,
                reviewer=reviewer.slug,
            )
        )
    turn = get(office.run, Turn, card.turn_id) if card.turn_id else None
    if turn and turn.status == TurnStatus.FAILED:
        change(office.board, error=f"The review of “{item.title}” failed. {turn.error}")
    elif not (turn and turn.is_open):
        agent = office.roles[card.reviewer].agent
        take_part(office.run, agent=agent, role=card.reviewer, with_thread=False)
        thread_id = new_thread(office.run).id
        change(
            card,
            turn=add_turn(
                office.run, kind=ReviewTurn.name, agent=agent, thread_id=thread_id, subject=card.id
            ),
        )


def _reviewer(office: Office, item: WorkItem) -> Role | None:
    """Whoever delegated it or, if that is the same agent, the nearest other agent above."""
    worker = office.roles[item.role].agent_id
    role: Role | None = office.roles[office.parent(item).role]
    while role and role.agent_id == worker:
        role = office.roles.get(role.reports_to)
    return role


def send_back(office: Office, item: WorkItem, feedback: str, kind: NoticeKind = NoticeKind.NEWS) -> None:
    tell(item, feedback, kind)
    move(office, item, Phase.READY_FOR_REWORK, rework_count=item.rework_count + 1)


def close_unverified(office: Office, item: WorkItem, *, outcome: Outcome, last_words: str) -> None:
    if office.board.chart.ask_when_unverified:
        cause = f"{WHY_UNVERIFIED[outcome]} The last words on it: {last_words}"
        move(office, item, Phase.AWAITING_HUMAN, cause=cause)
    else:
        move(office, item, Phase.APPROVED, unverified=True, outcome=outcome, last_words=last_words)


def card_of(turn: Turn) -> tuple[Office, ReviewCard, WorkItem]:
    office, card = office_of(turn.run), get(turn.run, ReviewCard, turn.subject)
    return office, card, office.item(card.work_item_id)


class ReviewTurn(OnItem):
    name = "review"
    doing = _("reviewing")
    reach = Reach.READ
    hears_notes = False

    def read_ahead(self, turns: Sequence[Turn]) -> None:
        cards = get_many(turns[0].run, ReviewCard, [turn.subject for turn in turns])
        items = get_many(turns[0].run, WorkItem, [card.work_item_id for card in cards])
        for turn, card, item in zip(turns, cards, items, strict=True):
            turn.memo.update(card=card, item=item)

    def topics(self, turns: Sequence[Turn]) -> Mapping[str, str]:
        cards = ReviewCard.objects.filter(id__in=[turn.subject for turn in turns])
        return dict(cards.values_list("id", "work_item__title"))

    def item(self, turn: Turn) -> WorkItem:
        return card_of(turn)[2]

    def results(self, turn: Turn) -> Sequence[type[SubmitVerdict]]:
        return (SubmitVerdict,)

    def choices(self, turn: Turn) -> Choices:
        return {"verdict": ["approve", "reject"]}

    def prompt(self, turn: Turn) -> str:
        return review_prompt(*card_of(turn))

    def ended(self, turn: Turn) -> None:
        office, _card, item = card_of(turn)
        office.mark(item)

    def accept(self, turn: Turn, result: SubmitVerdict) -> None:
        office, card, item = card_of(turn)
        verdict = "_".join(result.verdict.strip(" .!\n*`\"'").lower().replace("-", " ").split())
        words = "\n".join(filter(None, [result.summary, *(f"- {issue}" for issue in result.issues)]))
        said = {"summary": result.summary, "issues": result.issues}
        if verdict in APPROVALS:
            change(card, outcome=Outcome.APPROVED, **said)
            move(office, item, Phase.APPROVED)
        elif verdict not in REJECTIONS:
            self.accept_text(turn, f"{result.verdict}\n{words}".strip(), "unknown verdict")
        elif item.rework_count < item.max_reworks:
            change(card, outcome=Outcome.REJECTED, **said)
            reviewer = office.roles[card.reviewer].title
            feedback = f"{reviewer} sent this back.\n{words or 'Check it against each criterion.'}"
            send_back(office, item, feedback, NoticeKind.VERDICT)
        else:
            asks = office.board.chart.ask_when_unverified
            change(card, outcome=Outcome.REJECTED if asks else Outcome.AUTO_DONE_REWORK_CAP, **said)
            close_unverified(office, item, outcome=Outcome.AUTO_DONE_REWORK_CAP, last_words=words)

    def looped(self, turn: Turn) -> None:
        self.accept_text(turn, turn.error, "no verdict")

    def accept_text(self, turn: Turn, text: str, problem: str) -> None:
        office, card, item = card_of(turn)
        if item.parse_retry_count < MAX_PARSE_RETRIES:
            change(card, outcome=Outcome.PARSE_FAILED, summary=text)
            change(item, parse_retry_count=item.parse_retry_count + 1)
            return
        asks = office.board.chart.ask_when_unverified
        change(card, outcome=Outcome.PARSE_FAILED if asks else Outcome.PARSE_FAILED_AUTO_DONE, summary=text)
        close_unverified(office, item, outcome=Outcome.PARSE_FAILED_AUTO_DONE, last_words=text)
