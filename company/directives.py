"""Text from the owner. It goes to the final decider, and all other work is held until it has been weighed."""

from company.delivery import DeliveryFeedback
from company.items import restart
from company.models import WorkItem
from company.office import Office
from company.phases import Phase
from company.reviews import ReviewTurn, card_of
from opc_site.engine.checkpoints import Response, pending, resolve
from opc_site.engine.models import Turn
from opc_site.engine.notes import add_note
from opc_site.engine.rows import change
from opc_site.engine.turns import apply_holds
from opc_site.teams.models import User

ARBITRATE = "arbitrate"
BLOCKED = (Phase.WAITING_DEPENDENCIES, Phase.WAITING_FOR_CHILDREN, Phase.PAUSED)


def take_directive(office: Office, *, text: str, by: User | None, about: str) -> None:
    run = office.run
    if about and (item := run.work_items.filter(id=about).first()):
        text = f"(About {item.key}, “{item.title}”) {text}"
    if feedback := pending(run, kind=DeliveryFeedback.name):
        resolve(feedback[0], Response(by=by, decision="revise", text=text))
        return
    add_note(run, text=text, by=by)
    arbiter = _arbiter(office)
    words = f"{arbiter.owner_words}\n{text}" if office.board.arbiter_id else text
    change(arbiter, owner_words=words)
    change(office.board, arbiter=arbiter)
    restart(office, arbiter)
    apply_holds(run)


def _arbiter(office: Office) -> WorkItem:
    if office.board.arbiter_id:
        return office.item(office.board.arbiter_id)
    delivery = office.delivery
    return delivery if delivery and delivery.phase not in BLOCKED else office.intake


def end_arbitration(office: Office) -> None:
    if office.board.arbiter_id:
        change(office.board, arbiter=None)
        apply_holds(office.run)


def is_held(office: Office, turn: Turn) -> bool:
    if office.board.arbiter_id:
        return turn.kind != ARBITRATE
    if not office.reconciling:
        return False
    if turn.kind == ReviewTurn.name:
        item: WorkItem | None = card_of(turn)[2]
    else:
        item = next(iter(office.items(office.run.work_items.filter(id=turn.subject))), None)
    return item is not None and any(above.id in office.reconciling for above in office.above(item))
