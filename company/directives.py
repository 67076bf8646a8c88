"""Text from the owner. It goes to the final decider, and all other work is held until it has been weighed."""

from company.delegation import open_delivery
from company.delivery import DeliveryFeedback, reopen_delivery
from company.holds import begin_arbitration, remember_words
from company.items import tell
from company.models import Comment, NoticeKind, WorkItem
from company.office import Office
from company.phases import Phase
from opc_site.engine.checkpoints import Response, pending, resolve
from opc_site.engine.notes import add_note
from opc_site.engine.rows import create
from opc_site.teams.models import User

BLOCKED = (Phase.WAITING_DEPENDENCIES, Phase.WAITING_FOR_CHILDREN)


def take_directive(office: Office, *, text: str, by: User | None, about: str) -> None:
    run = office.run
    text = _file_comment(office, text=text, by=by, about=about)
    if feedback := pending(run, kind=DeliveryFeedback.name):
        resolve(feedback[0], Response(by=by, decision="revise", text=text))
        return
    add_note(run, text=text, by=by)
    remember_words(arbiter := _arbiter(office), text)
    begin_arbitration(office, arbiter)


def take_follow_up(office: Office, *, text: str, by: User | None, about: str) -> None:
    """Text that comes after the delivery was accepted."""
    text = _file_comment(office, text=text, by=by, about=about)
    add_note(office.run, text=text, by=by)
    tell(open_delivery(office), "The owner has reopened the delivery.", NoticeKind.REMINDER)
    reopen_delivery(office, feedback=text)


def _file_comment(office: Office, *, text: str, by: User | None, about: str) -> str:
    """Keeps text that is about an item with that item. Returns it as the final decider is to read it."""
    if not (about and (item := office.run.work_items.filter(id=about).first())):
        return text
    create(Comment(run=office.run, item=item, text=text, author=by))
    return f"(About {item.key}, “{item.title}”) {text}"


def _arbiter(office: Office) -> WorkItem:
    if office.board.arbiter_id:
        return office.item(office.board.arbiter_id)
    delivery = office.delivery
    return delivery if delivery and delivery.phase not in BLOCKED else office.intake
