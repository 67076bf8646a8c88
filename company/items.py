"""Moving a work item between phases, and telling those that the move concerns."""

from collections.abc import Sequence
from typing import Any

from company.models import Notice, NoticeKind, Outcome, ReviewCard, WorkItem, WorkKind
from company.office import Office
from company.phases import SETTLED, TRANSITIONS, UPCOMING, Phase
from opc_site.engine.checkpoints import pending, withdraw
from opc_site.engine.endings import cancel_turn
from opc_site.engine.kinds import kind_of
from opc_site.engine.models import Turn
from opc_site.engine.rows import change, create, fetch, get_many
from opc_site.engine.threads import new_thread

ASKS_A_PERSON = (Phase.AWAITING_HUMAN, Phase.NEEDS_ATTENTION, Phase.PAUSED)


def add_item(office: Office, **fields: Any) -> WorkItem:
    fields.setdefault("max_reworks", office.board.chart.max_reworks)
    item = create(WorkItem(run=office.run, thread_id=new_thread(office.run).id, **fields))
    office.mark(item)
    return item


def move(office: Office, item: WorkItem, to: Phase, **values: Any) -> None:
    """The one place where a phase changes."""
    before = item.phase
    assert to == before or to in TRANSITIONS[before], f"A work item cannot go from {before} to {to}"
    if to != Phase.APPROVED:
        values = {"unverified": False, "outcome": "", "last_words": "", **values}
    values = {"cause": "", "failed_upstream": False, **values}
    change(item, phase=to, started=item.started or to == Phase.RUNNING, **values)
    office.mark(item)
    if item.parent_id and (opened := (before in SETTLED) - (to in SETTLED)):
        parent = office.parent(item)
        change(parent, open_children=parent.open_children + opened)
        if integrator := office.integrator(item):
            office.mark(integrator)


def tell(item: WorkItem, text: str, kind: NoticeKind = NoticeKind.NEWS) -> None:
    create(Notice(run=item.run, item=item, kind=kind, text=text))
    change(item, has_notices=True)


def open_card(item: WorkItem) -> ReviewCard | None:
    return next(iter(fetch(item.run, item.cards.filter(outcome=""))), None)


def drop_cards(office: Office, cards: Sequence[ReviewCard]) -> None:
    for card in cards:
        change(card, outcome=Outcome.SUPERSEDED)
    cancel_turn(*get_many(office.run, Turn, [card.turn_id for card in cards if card.turn_id]))


def halt(office: Office, *items: WorkItem) -> None:
    """Ends whatever is going on for the items. A turn that is overtaken has its late result dropped."""
    run = office.run
    cancel_turn(*get_many(run, Turn, [item.turn_id for item in items if item.turn_id]))
    for item in items:
        change(item, turn=None)
    if in_review := [item for item in items if item.phase == Phase.AWAITING_MANAGER_REVIEW]:
        drop_cards(office, fetch(run, ReviewCard.objects.filter(work_item__in=in_review, outcome="")))
    if asking := [item.id for item in items if item.phase in ASKS_A_PERSON]:
        for checkpoint in pending(run, subject__in=asking):
            withdraw(checkpoint)


def restart(office: Office, item: WorkItem) -> None:
    """Has the item's agent take it up again, with its history, whatever it was doing."""
    if item.phase in (Phase.PAUSED, Phase.CANCELLED):
        return
    submitted = item.phase in (Phase.AWAITING_MANAGER_REVIEW, Phase.APPROVED) or (
        item.phase == Phase.AWAITING_HUMAN and not item.open_questions
    )
    halt(office, item)
    if submitted:
        revision = item.revision + (item.kind == WorkKind.DELIVERY)
        move(office, item, Phase.READY_FOR_REWORK, revision=revision)
    elif item.phase in UPCOMING:
        office.mark(item)
    else:
        move(office, item, Phase.READY)


def reopen_above(office: Office, item: WorkItem, *, by_person: bool) -> None:
    """Work that had taken this item's result up must do so again.

    Only a person interrupts a manager at work. Otherwise it is refused when it tries to submit.
    """
    while above := office.integrator(item):
        if above.phase in (Phase.WAITING_FOR_CHILDREN, Phase.PAUSED, Phase.CANCELLED):
            return
        if above.phase == Phase.WAITING_DEPENDENCIES or (not by_person and _is_managing(office, above)):
            return
        if above.started:
            tell(above, f"The work below yours has changed: {item.key}.")
        restart(office, item := above)


def _is_managing(office: Office, item: WorkItem) -> bool:
    turn = office.open_turn(item)
    return turn is not None and kind_of(turn).asks_model


def cancel_items(office: Office, items: Sequence[WorkItem], *, cause: str) -> None:
    halt(office, *items)
    for item in items:
        move(office, item, Phase.CANCELLED, cause=cause)
