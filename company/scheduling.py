"""Looks at one item whose circumstances have changed, and creates whatever must come next for it."""

from company import turns
from company.decisions import ask_for_attention, ask_for_review
from company.delivery import ask_for_feedback
from company.dependencies import LOST, awaits_children, unmet
from company.items import call_next_in_queue, halt, move, set_reconciling
from company.models import WorkItem, WorkKind
from company.office import Office
from company.phases import RUNNABLE, SETTLED, UPCOMING, Phase
from company.reviews import keep_in_review
from opc_site.engine.models import Turn, TurnStatus
from opc_site.engine.rows import change
from opc_site.engine.threads import take_part
from opc_site.engine.turns import add_turn

REPAIRS = 2
AT_WORK = (*RUNNABLE, Phase.RUNNING, Phase.WAITING_FOR_PEER, Phase.AWAITING_HUMAN)


def tend(office: Office, item: WorkItem) -> None:
    phase, turn = item.phase, office.turn_of(item)
    if turn and not turn.is_open:
        # The turn is let go of, so that its end is acted on once.
        change(item, turn=None)
        if phase in AT_WORK and _turn_broke_off(office, item, turn):
            return
        turn = None
    if phase in UPCOMING or (phase == Phase.RUNNING and turn and turn.status != TurnStatus.RUNNING):
        _schedule(office, item, turn)
    elif phase == Phase.WAITING_FOR_CHILDREN and not awaits_children(office, item):
        move(office, item, Phase.READY)
    elif phase == Phase.AWAITING_MANAGER_REVIEW:
        keep_in_review(office, item)
    elif phase == Phase.AWAITING_HUMAN and not turn:
        (ask_for_feedback if item.kind == WorkKind.DELIVERY else ask_for_review)(office, item)
    elif phase in (Phase.PAUSED, Phase.NEEDS_ATTENTION):
        ask_for_attention(office, item)
    elif phase == Phase.FAILED:
        _failed(office, item)
    if item.phase in (*SETTLED, Phase.PAUSED, Phase.NEEDS_ATTENTION):
        set_reconciling(office, item, False)
    if item.phase != Phase.QUEUED and office.roles[item.role].max_parallel:
        call_next_in_queue(office, item.role)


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


def _schedule(office: Office, item: WorkItem, turn: Turn | None) -> None:
    if not (steering := item.reconciling or office.board.arbiter_id == item.id):
        waiting_for = unmet(item)
        if lost := [key for key, phase in waiting_for if phase in LOST]:
            halt(office, item)
            move(
                office,
                item,
                Phase.FAILED,
                cause=f"It needs {lost[0]}, which was not done.",
                failed_upstream=True,
            )
            return
        # A manager that is at work may have set its own children going again.
        if waiting_for or (not (turn and turn.started_at) and awaits_children(office, item)):
            halt(office, item)
            if item.phase != Phase.WAITING_DEPENDENCIES:
                move(office, item, Phase.WAITING_DEPENDENCIES)
            return
    if turn:
        return
    if not steering and _is_full(office, item.role):
        if item.phase != Phase.QUEUED:
            move(office, item, Phase.QUEUED)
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
    elif item.failed_upstream and not any(phase in LOST for _key, phase in unmet(item)):
        move(office, item, Phase.WAITING_DEPENDENCIES)


def _is_full(office: Office, role: str) -> bool:
    if not (limit := office.roles[role].max_parallel):
        return False
    at_work = office.run.work_items.filter(phase__in=AT_WORK, role=role, turn__isnull=False)
    return at_work.filter(turn__finished_at=None).count() >= limit
