"""Moving a work item between phases, and telling those that the move concerns."""

from typing import Any

from company.models import Notice, Outcome, ReviewCard, WorkItem, WorkKind
from company.office import Office
from company.phases import SETTLED, TRANSITIONS, UNSETTLED, UPCOMING, Phase
from opc_site.engine.checkpoints import pending, withdraw
from opc_site.engine.endings import cancel_turn
from opc_site.engine.models import Turn
from opc_site.engine.rows import assign, change, create, fetch, get
from opc_site.engine.threads import new_thread
from opc_site.engine.turns import apply_holds


def add_item(office: Office, **fields: Any) -> WorkItem:
    fields.setdefault("max_reworks", office.board.chart.max_reworks)
    item = create(WorkItem(run=office.run, thread_id=new_thread(office.run).id, **fields))
    office.mark(item)
    return item


def move(office: Office, item: WorkItem, to: Phase, **values: Any) -> None:
    """The one place where a phase changes."""
    before = item.phase
    assert to == before or to in TRANSITIONS[before], f"A work item cannot go from {before} to {to}"
    first_start = to == Phase.RUNNING and not item.started
    if to != Phase.APPROVED:
        values = {"unverified": False, "outcome": "", **values}
    values = {"cause": "", "failed_upstream": False, **values}
    change(item, phase=to, started=item.started or first_start, **values)
    office.mark(item)
    if first_start or before in SETTLED or to in SETTLED:
        for dependant in office.items(WorkItem.objects.filter(dependencies__on=item)):
            office.mark(dependant)
    if (before in SETTLED or to in SETTLED) and (integrator := office.integrator(item)):
        office.mark(integrator)


def tell(item: WorkItem, text: str) -> None:
    create(Notice(run=item.run, item=item, text=text))
    change(item, has_notices=True)


def open_card(item: WorkItem) -> ReviewCard | None:
    return next(iter(fetch(item.run, item.cards.filter(outcome=""))), None)


def drop_card(card: ReviewCard) -> None:
    change(card, outcome=Outcome.SUPERSEDED)
    if card.turn_id:
        cancel_turn(get(card.run, Turn, card.turn_id))


def halt(office: Office, item: WorkItem) -> None:
    """Ends whatever is going on for the item. A turn that is overtaken has its late result dropped."""
    if turn := office.open_turn(item):
        cancel_turn(turn)
    change(item, turn=None)
    if item.phase == Phase.AWAITING_MANAGER_REVIEW and (card := open_card(item)):
        drop_card(card)
    if item.phase in (Phase.AWAITING_HUMAN, Phase.NEEDS_ATTENTION, Phase.PAUSED):
        for checkpoint in pending(office.run, subject=item.id):
            withdraw(checkpoint)


def restart(office: Office, item: WorkItem) -> None:
    """Has the item's agent take it up again, with its history, whatever it was doing."""
    turn = office.open_turn(item)
    if item.phase in (Phase.PAUSED, Phase.CANCELLED):
        return
    submitted = item.phase in (Phase.AWAITING_MANAGER_REVIEW, Phase.APPROVED) or (
        item.phase == Phase.AWAITING_HUMAN and not turn
    )
    halt(office, item)
    if submitted:
        revision = item.revision + (item.kind == WorkKind.DELIVERY)
        move(office, item, Phase.READY_FOR_REWORK, revision=revision)
    elif item.phase in UPCOMING:
        office.mark(item)
    else:
        move(office, item, Phase.READY)


def reopen_above(office: Office, item: WorkItem, *, acting: WorkItem | None) -> None:
    """Work that had taken this item's result up must do so again. `acting` is at that already."""
    while (above := office.integrator(item)) and above is not acting:
        waiting = above.phase in (Phase.WAITING_FOR_CHILDREN, Phase.WAITING_DEPENDENCIES, Phase.PAUSED)
        if waiting or above.phase == Phase.CANCELLED:
            return
        tell(above, f"The work below yours has changed: {item.key}.")
        restart(office, item := above)


def cancel_item(office: Office, item: WorkItem, *, cause: str) -> None:
    """Cancels it, and all below it that is not approved."""
    doomed = [item]
    while doomed:
        item = doomed.pop()
        if item.has_children:
            doomed += office.items(item.children.filter(phase__in=UNSETTLED))
        halt(office, item)
        move(office, item, Phase.CANCELLED, cause=cause)


def call_next_in_queue(office: Office, role: str) -> None:
    queue = office.run.work_items.filter(phase=Phase.QUEUED, role=role).order_by("seq")
    for item in fetch(office.run, queue[:1]):
        office.mark(item)


def set_reconciling(office: Office, item: WorkItem, reconciling: bool) -> None:
    if item.reconciling != reconciling:
        (office.reconciling.add if reconciling else office.reconciling.discard)(item.id)
        assign(item, reconciling=reconciling)
        apply_holds(office.run)
