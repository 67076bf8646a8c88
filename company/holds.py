"""Work waits while a manager weighs a change: all of it for the final decider, else what is below."""

from company.items import restart
from company.models import WorkItem
from company.office import Office, OnItem
from opc_site.engine.kinds import kind_of
from opc_site.engine.models import Turn
from opc_site.engine.rows import change
from opc_site.engine.turns import apply_holds
from opc_site.text import clip

ARBITRATE = "arbitrate"
OWNER_WORDS_BYTES = 8000


def is_held(office: Office, turn: Turn) -> bool:
    if office.board.arbiter_id:
        return turn.kind != ARBITRATE
    if not (office.reconciling and isinstance(kind := kind_of(turn), OnItem)):
        return False
    return any(above.id in office.reconciling for above in office.above(kind.item(turn)))


def remember_words(item: WorkItem, owner_words: str) -> None:
    if owner_words not in item.owner_words:
        change(item, owner_words=clip(f"{item.owner_words}\n{owner_words}".strip(), OWNER_WORDS_BYTES))


def begin_arbitration(office: Office, arbiter: WorkItem) -> None:
    change(office.board, arbiter=arbiter)
    restart(office, arbiter)
    apply_holds(office.run)


def end_arbitration(office: Office) -> None:
    change(office.board, arbiter=None)
    apply_holds(office.run)


def set_reconciling(office: Office, item: WorkItem, reconciling: bool) -> None:
    if item.reconciling == reconciling:
        return
    (office.reconciling.add if reconciling else office.reconciling.discard)(item.id)
    change(item, reconciling=reconciling)
    if office.run.is_live and not office.board.arbiter_id:
        below = office.below(item)
        cards = office.run.review_cards.filter(work_item__in=below, outcome="").values_list("id", flat=True)
        apply_holds(office.run, subject__in=[*(each.id for each in below), *cards])
