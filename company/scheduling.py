"""Looks at the items whose circumstances have changed, and creates whatever must come next for each."""

from company import turns
from company.decisions import ask_for_attention, ask_for_review
from company.delivery import ask_for_feedback
from company.dependencies import Dependants, awaits_children, pass_on_progress, read_dependants
from company.holds import set_reconciling
from company.items import halt, move, reopen_above
from company.models import WorkItem, WorkKind
from company.office import Office
from company.phases import RUNNABLE, UPCOMING, Phase
from company.queues import AT_WORK, Places
from company.reviews import keep_in_review
from opc_site.engine.models import Turn, TurnStatus
from opc_site.engine.rows import assign, change, get_many
from opc_site.engine.threads import take_part
from opc_site.engine.turns import add_turn

REPAIRS = 2
# So many rounds mean that a failure is running down a chain. The whole graph is then cheaper than its links.
MANY_ROUNDS = 20
SCHEDULED = UPCOMING | {Phase.RUNNING}


def tend_marked(office: Office) -> None:
    """Goes a round at a time, so that what the items of a round need is read together."""
    places, rounds = Places(office), 0
    graph: Dependants | None = None
    while office.dirty:
        if (rounds := rounds + 1) == MANY_ROUNDS:
            graph = read_dependants(office, office.run.dependencies.all())
        pass_on_progress(office, office.dirty.values(), graph)
        items = list(office.dirty.values())
        halt(office, *(item for item in items if item.turn_id and _must_wait(office, item)))
        turn_ids = [item.turn_id for item in items if item.turn_id]
        last_turns = dict(zip(turn_ids, get_many(office.run, Turn, turn_ids), strict=True))
        for item in items:
            del office.dirty[item.id]
            assign(item, dirty=False)
            _tend(office, item, last_turns.get(str(item.turn_id)), places)
        if not office.dirty:
            places.refill()


def renew_waits(office: Office) -> None:
    """For a stopped run. The items stay marked, so that the rest is done when it goes on."""
    for item in list(office.dirty.values()):
        _keep_waiting(office, item)


def _keep_waiting(office: Office, item: WorkItem) -> None:
    """Makes sure that an item which waits for a reviewer or a person has its card or its checkpoint."""
    if item.phase == Phase.AWAITING_MANAGER_REVIEW:
        keep_in_review(office, item)
    if item.phase == Phase.AWAITING_HUMAN and not office.open_turn(item):
        (ask_for_feedback if item.kind == WorkKind.DELIVERY else ask_for_review)(office, item)
    elif item.phase in (Phase.PAUSED, Phase.NEEDS_ATTENTION):
        ask_for_attention(office, item)


def _tend(office: Office, item: WorkItem, turn: Turn | None, places: Places) -> None:
    phase = item.phase
    if turn and not turn.is_open:
        # The turn is let go of, so that its end is acted on once.
        change(item, turn=None)
        if phase in AT_WORK and _turn_broke_off(office, item, turn):
            return
        turn = None
    if phase in SCHEDULED:
        _schedule(office, item, turn, places)
    elif phase == Phase.WAITING_FOR_CHILDREN and not awaits_children(office, item):
        move(office, item, Phase.READY)
    elif phase == Phase.FAILED:
        _failed(office, item)
    else:
        _keep_waiting(office, item)
    if item.phase not in (*SCHEDULED, Phase.PAUSED, Phase.NEEDS_ATTENTION) and not item.turn_id:
        set_reconciling(office, item, False)
    if item.phase != Phase.QUEUED and not item.turn_id:
        places.leave(item)


def _turn_broke_off(office: Office, item: WorkItem, turn: Turn) -> bool:
    """Whether the item's turn ended with no result, and the item had to move for it."""
    if turn.status == TurnStatus.FAILED:
        if turn.needs_person and item.kind == WorkKind.WORK:
            if item.phase not in (*RUNNABLE, Phase.RUNNING):
                move(office, item, Phase.READY)
            move(office, item, Phase.NEEDS_ATTENTION, cause=turn.error)
        else:
            move(office, item, Phase.FAILED, cause=turn.error)
    elif turn.status == TurnStatus.CANCELLED and item.phase not in RUNNABLE:
        move(office, item, Phase.READY)
    else:
        return False
    return True


def _is_steering(office: Office, item: WorkItem) -> bool:
    """A turn that weighs a change runs whatever its item would otherwise wait for."""
    return item.reconciling or office.board.arbiter_id == item.id


def _must_wait(office: Office, item: WorkItem) -> bool:
    return bool(item.unmet_needs) and item.phase in SCHEDULED and not _is_steering(office, item)


def _schedule(office: Office, item: WorkItem, turn: Turn | None, places: Places) -> None:
    if not _is_steering(office, item):
        # A manager that is at work may have set its own children going again.
        if item.unmet_needs or (not (turn and turn.started_at) and awaits_children(office, item)):
            _hold_back(office, item)
            return
        if not (turn or places.take(item)):
            if item.phase == Phase.RUNNING:
                move(office, item, Phase.READY)
            if item.phase != Phase.QUEUED:
                move(office, item, Phase.QUEUED)
            return
    if turn:
        return
    if item.phase not in RUNNABLE:
        move(office, item, Phase.READY)
    run, agent = office.run, office.roles[item.role].agent
    take_part(run, agent=agent, role=item.role, with_thread=False)
    kind = _kind(office, item)
    change(
        item,
        turn=add_turn(
            run, kind=kind, agent=agent, thread_id=item.thread_id, subject=item.id, repairs=REPAIRS
        ),
    )


def _hold_back(office: Office, item: WorkItem) -> None:
    halt(office, item)
    if item.unmet_needs:
        # Its brief has the results that it needs, and those will be new.
        change(item, briefed=False)
    if item.lost_need:
        cause = f"It needs {item.lost_need}, which was not done."
        move(office, item, Phase.FAILED, cause=cause, failed_upstream=True)
    elif item.phase != Phase.WAITING_DEPENDENCIES:
        move(office, item, Phase.WAITING_DEPENDENCIES)


def _kind(office: Office, item: WorkItem) -> str:
    if office.board.arbiter_id == item.id:
        return turns.ArbitrateTurn.name
    if item.kind != WorkKind.WORK:
        return turns.IntakeTurn.name if item.kind == WorkKind.INTAKE else turns.DeliverTurn.name
    if item.reconciling:
        return turns.ReconcileTurn.name
    return turns.IntegrateTurn.name if item.has_children else turns.WorkTurn.name


def _failed(office: Office, item: WorkItem) -> None:
    """Its manager sees it when it integrates. The final decider has none, so its failure is the run's."""
    if item.kind != WorkKind.WORK:
        change(office.board, error=item.cause)
    elif item.failed_upstream and not item.lost_need:
        move(office, item, Phase.WAITING_DEPENDENCIES)
        reopen_above(office, item, by_person=False)
