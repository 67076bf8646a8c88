"""Asking the owner, a colleague or a meeting. The asking turn holds no worker while it waits."""

from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from company.briefing import colleague_prompt
from company.calls import AskColleague, AskUser, CallMeeting
from company.delegation import check_roles
from company.items import move, tell
from company.models import Question, WorkItem
from company.office import Office, item_of, office_of
from company.phases import RUNNABLE, Phase
from opc_site.engine.checkpoints import CheckpointKind, Response, ask
from opc_site.engine.endings import cancel_turn
from opc_site.engine.kinds import Answer, Reach, Refused, TurnKind, Wait
from opc_site.engine.models import Checkpoint, Turn, TurnStatus
from opc_site.engine.rows import advance_later, change, create, fetch, get
from opc_site.engine.threads import new_thread, take_part
from opc_site.engine.turns import add_turn, open_turns, wake
from opc_site.wording import wording
from roundtable.discussions import abandon_discussion, advance_discussion, open_discussion
from roundtable.mode import RoundtableSettings, create_roundtable
from roundtable.models import Dispatching
from roundtable.models import Phase as MeetingPhase
from roundtable.table import table_by_id

COLLEAGUE_SECONDS = 600
MAX_MEETING_SEATS = 12


def put_question(turn: Turn, call: AskUser | AskColleague | CallMeeting, call_id: str) -> Answer | Wait:
    office, item = item_of(turn)
    asked = fetch(turn.run, turn.questions.filter(call_id=call_id))
    question = asked[0] if asked else OPENERS[type(call)](office, item, call, asked_in=turn, call_id=call_id)
    change(item, open_questions=item.open_questions + (not asked))
    if question.answered:
        if not item.open_questions:
            _pass_to(office, item, Phase.RUNNING)
        return Answer(question.answer, must_read=True)
    if isinstance(call, AskUser):
        prompt = wording(
            gettext_noop("%(role)s asks, about “%(title)s”:\n\n%(question)s"),
            role=office.roles[item.role].title,
            title=item.title,
            question=question.text,
        )
        ask(turn.run, kind=OwnerQuestion.name, subject=question.id, reason="asked", prompt=prompt, turn=turn)
    _pass_to(office, item, Phase.AWAITING_HUMAN if isinstance(call, AskUser) else Phase.WAITING_FOR_PEER)
    return Wait()


def _pass_to(office: Office, item: WorkItem, phase: Phase) -> None:
    """One reply may ask several things, and the table leads from one wait to another only through running."""
    if item.phase != phase:
        if item.phase != Phase.RUNNING and item.phase not in RUNNABLE:
            move(office, item, Phase.READY)
        move(office, item, Phase.RUNNING)
        move(office, item, phase)


def _ask_owner(office: Office, item: WorkItem, call: AskUser, **where: Any) -> Question:
    if not call.question.strip():
        raise Refused("the question is empty.")
    return create(Question(run=office.run, item=item, text=call.question, **where))


def _ask_colleague(office: Office, item: WorkItem, call: AskColleague, **where: Any) -> Question:
    """The colleague answers in a turn of its own, which can ask nobody, so there is no deadlock."""
    check_roles([call.role], [slug for slug in office.roles if slug != item.role])
    if not call.question.strip():
        raise Refused("the question is empty.")
    run, agent = office.run, office.roles[call.role].agent
    question = create(Question(run=run, item=item, text=call.question, role=call.role, **where))
    take_part(run, agent=agent, role=call.role, with_thread=False)
    add_turn(
        run,
        kind=ColleagueTurn.name,
        agent=agent,
        thread_id=new_thread(run).id,
        subject=question.id,
        timeout_seconds=COLLEAGUE_SECONDS,
    )
    return question


def _call_meeting(office: Office, item: WorkItem, call: CallMeeting, **where: Any) -> Question:
    check_roles(call.roles, office.delegates(item.role))
    seats = {office.roles[slug].agent.slug: office.roles[slug].agent for slug in call.roles}
    if not 0 < len(seats) <= MAX_MEETING_SEATS or not call.topic.strip():
        raise Refused(f"a meeting needs a topic, and 1 to {MAX_MEETING_SEATS} roles.")
    chair = office.roles[item.role].agent
    for slug in call.roles:
        take_part(office.run, agent=office.roles[slug].agent, role=slug, with_thread=False)
    settings = RoundtableSettings.model_validate(
        {"seats": list(seats), "manager": chair.slug, "dispatch": Dispatching.ALL}
    )
    roundtable = create_roundtable(settings, {**seats, chair.slug: chair}, run=office.run)
    table = open_discussion(office.run, roundtable, question=f"{call.topic}\n\nThis is for: {item.title}")
    meetings = office.meetings
    meetings.append(
        create(Question(run=office.run, item=item, text=call.topic, meeting=table.discussion, **where))
    )
    advance_later(office.run)
    return meetings[-1]


OPENERS: dict[type, Callable[..., Question]] = {
    AskUser: _ask_owner,
    AskColleague: _ask_colleague,
    CallMeeting: _call_meeting,
}


def advance_meetings(office: Office) -> None:
    for question in list(office.meetings):
        advance_discussion(table := table_by_id(office.run, str(question.meeting_id)))
        if table.discussion.error:
            _reply(office, question, f"The meeting failed. {table.discussion.error}")
        elif table.discussion.phase == MeetingPhase.DONE:
            _reply(office, question, table.discussion.answer)


def drop_questions(office: Office, item: WorkItem, turn: Turn) -> None:
    """Ends what others were doing for a turn that will not go on, and keeps answers that it has not heard."""
    if not (item.open_questions or (turn.started_at and item.phase in RUNNABLE)):
        return
    heard = turn.messages.filter(role="tool").values("call_id")
    for question in fetch(office.run, turn.questions.exclude(call_id__in=heard).order_by("seq")):
        if question.answered:
            tell(item, f"You asked: {question.text}\nThe answer: {question.answer}")
            continue
        subjects = [question.id]
        if question.meeting_id:
            table = table_by_id(office.run, question.meeting_id)
            subjects += [table.discussion.id, *(seat.id for seat in table.assignments)]
            abandon_discussion(table)
            change(table.discussion, error="Whoever called the meeting no longer needs it.")
        _reply(office, question, "No answer: the question was withdrawn.")
        cancel_turn(*open_turns(office.run, subject__in=subjects))


def _reply(office: Office, question: Question, answer: str) -> None:
    if question.answered:
        return
    if question.meeting_id and question in office.meetings:
        office.meetings.remove(question)
    change(question, answered=True, answer=answer)
    asker, item = get(office.run, Turn, question.asked_in_id), office.item(question.item_id)
    change(item, open_questions=item.open_questions - 1)
    if asker.is_open:
        if item.phase in (Phase.AWAITING_HUMAN, Phase.WAITING_FOR_PEER):
            move(office, item, Phase.READY)
        wake(asker)


class ColleagueTurn(TurnKind):
    name = "colleague"
    doing = _("answering a colleague")
    reach = Reach.READ
    hears_notes = False

    def prompt(self, turn: Turn) -> str:
        return colleague_prompt(office_of(turn.run), get(turn.run, Question, turn.subject))

    def accept_text(self, turn: Turn, text: str, problem: str) -> None:
        _reply(office_of(turn.run), get(turn.run, Question, turn.subject), text)

    def ended(self, turn: Turn) -> None:
        if turn.status != TurnStatus.COMPLETED:
            self.accept_text(turn, f"No answer came, so go on without one. {turn.error}".strip(), "")


class OwnerQuestion(CheckpointKind):
    name = "question"
    label = _("Question")

    def resolve(self, checkpoint: Checkpoint, response: Response) -> None:
        _reply(office_of(checkpoint.run), get(checkpoint.run, Question, checkpoint.subject), response.text)
