"""Text from the owner. It goes to the final decider, and all other work is held until it has been weighed."""

from company.delivery import DeliveryFeedback
from company.holds import begin_arbitration, remember_words
from company.models import WorkItem
from company.office import Office
from company.phases import Phase
from opc_site.engine.checkpoints import Response, pending, resolve
from opc_site.engine.notes import add_note
from opc_site.teams.models import User

BLOCKED = (Phase.WAITING_DEPENDENCIES, Phase.WAITING_FOR_CHILDREN)


def take_directive(office: Office, *, text: str, by: User | None, about: str) -> None:
    run = office.run
    if about and (item := run.work_items.filter(id=about).first()):
        text = f"(About {item.key}, “{item.title}”) {text}"
    if feedback := pending(run, kind=DeliveryFeedback.name):
        resolve(feedback[0], Response(by=by, decision="revise", text=text))
        return
    add_note(run, text=text, by=by)
    remember_words(arbiter := _arbiter(office), text)
    begin_arbitration(office, arbiter)


def _arbiter(office: Office) -> WorkItem:
    if office.board.arbiter_id:
        return office.item(office.board.arbiter_id)
    delivery = office.delivery
    return delivery if delivery and delivery.phase not in BLOCKED else office.intake
