"""Moves a discussion on: each phase looks at the rows, and either waits or hands over to the next."""

from collections.abc import Callable
from functools import partial

from opc_site.agents.models import Agent
from opc_site.engine.checkpoints import ask
from opc_site.engine.models import Run, Turn, TurnStatus
from opc_site.engine.rows import change, create
from opc_site.engine.turns import add_turn, reopen
from roundtable import proposals
from roundtable.briefing import roster
from roundtable.calls import Brief
from roundtable.dispatch import CLARIFICATION, assign_seats, unclear
from roundtable.models import Assignment, Discussion, Dispatching, Format, Phase, Roundtable, SeatStatus
from roundtable.plans.errands import DescribeTurn, PlanTurn, await_errand
from roundtable.plans.intake import plan_of
from roundtable.plans.reporting import ReportTurn
from roundtable.plans.scheduling import execute
from roundtable.plans.settling import take_up_again
from roundtable.table import Table, table_of

IN_ORDER = (Format.CHAIN, Format.GROUP_CHAT)


def open_discussion(run: Run, settings: Roundtable, *, question: str = "") -> Table:
    table = table_of(
        create(Discussion(run=run, roundtable=settings, question=question, phase=Phase.DISPATCHING))
    )
    table.assignments = []
    if settings.plan_providers and _manager(table):
        change(table.discussion, phase=Phase.DESCRIBING, roster=roster(table.candidates))
    elif not table.candidates:
        change(table.discussion, phase=Phase.ANSWERING, mode=Format.MANAGER_ONLY)
    elif _manager(table) and settings.dispatch == Dispatching.MANAGER:
        change(table.discussion, roster=roster(table.candidates))
    else:
        briefs = [Brief(agent=slug, goal="") for slug in table.candidates]
        assign_seats(table, briefs, mode=Format.PARALLEL, reason="")
    return table


def advance_discussion(table: Table) -> None:
    discussion = table.discussion
    while not discussion.error and (step := STEPS.get(phase := discussion.phase)):
        step(table)
        if discussion.phase == phase:
            return


def retry_discussion(table: Table) -> None:
    """Reopens what failed: the plan's tasks, the manager's turn, or the seats."""
    discussion = table.discussion
    if not discussion.error:
        return
    change(discussion, error="")
    if discussion.phase == Phase.EXECUTING and (plan := plan_of(table.run)):
        take_up_again(plan)
    if discussion.phase != Phase.SPEAKING:
        _again(discussion)
        return
    for place, seat in enumerate(table.absent):
        change(seat, status=SeatStatus.RUNNING, error="")
        # Where seats speak in order, the later ones start afresh, so as to hear those before them.
        if (place and discussion.mode in IN_ORDER) or not _again(seat):
            change(seat, round=0, turn=None)


def abandon_discussion(table: Table) -> None:
    for seat in table.assignments:
        if seat.status == SeatStatus.RUNNING:
            change(seat, status=SeatStatus.MISSING)


def _again(row: Discussion | Assignment) -> bool:
    """Whether its turn could go on from where it failed. Otherwise a new one will be made."""
    if row.turn and row.turn.status == TurnStatus.FAILED:
        reopen(row.turn)
        return True
    change(row, turn=None)
    return False


def _dispatch(table: Table) -> None:
    turn = table.discussion.turn
    if turn and turn.timed_out:
        unclear(table, "timed_out", "timed out while choosing experts")
    else:
        _lead(table, "dispatch", timeout_seconds=table.settings.seat_timeout_seconds)


def _clarify(table: Table) -> None:
    discussion = table.discussion
    reason, prompt = discussion.unclear_reason, discussion.unclear_prompt
    ask(table.run, kind=CLARIFICATION, subject=discussion.id, reason=reason, prompt=prompt)


def _speak(table: Table) -> None:
    discussion, settings = table.discussion, table.settings
    group_chat = discussion.mode == Format.GROUP_CHAT
    for seat in table.assignments:
        _note_outcome(seat, finished=not group_chat)
    present = [seat for seat in table.assignments if seat.status == SeatStatus.RUNNING]
    busy = any(seat.turn and seat.turn.is_open for seat in present)
    if group_chat and not busy and all(seat.round == discussion.round for seat in present):
        more = any(said.round == discussion.round and not said.done for said in table.contributions)
        if more and present and discussion.round < settings.max_rounds:
            change(discussion, round=discussion.round + 1)
        else:
            for seat in present:
                change(seat, status=SeatStatus.COMPLETED)
            present = []

    due = [seat for seat in present if seat.round < discussion.round]
    if discussion.mode in IN_ORDER:
        due = [] if busy else due[:1]
    for seat in due:
        change(
            seat, round=discussion.round, turn=_seat_turn(table, seat, "seat", repairs=settings.schema_repair)
        )
    if present:
        return
    if not table.heard:
        causes = [seat.error or f"{seat.agent.name} gave no result." for seat in table.assignments]
        change(discussion, error="\n".join(["Every seat failed.", *causes]))
        return
    change(discussion, phase=Phase.REVIEWING)
    if settings.cross_review and len(table.heard) > 1:
        for seat in table.heard:
            if seat.status == SeatStatus.COMPLETED:
                change(seat, turn=_seat_turn(table, seat, "cross_review"))


def _note_outcome(seat: Assignment, *, finished: bool) -> None:
    turn = seat.turn
    if seat.status != SeatStatus.RUNNING or not seat.round or (turn and turn.is_open):
        return
    if turn is None or turn.status == TurnStatus.CANCELLED:
        change(seat, status=SeatStatus.MISSING)
    elif turn.status == TurnStatus.FAILED:
        change(seat, status=SeatStatus.TIMED_OUT if turn.timed_out else SeatStatus.FAILED, error=turn.error)
    elif seat.error:
        change(seat, status=SeatStatus.FAILED)
    elif finished:
        change(seat, status=SeatStatus.COMPLETED)


def _review(table: Table) -> None:
    if not _seats_busy(table):
        change(table.discussion, phase=Phase.ACTING)


def _act(table: Table) -> None:
    for seat in table.assignments:
        if seat.proposes:
            proposals.carry_out(seat)
    if not _seats_busy(table):
        change(table.discussion, phase=Phase.ANSWERING)


def _answer(table: Table) -> None:
    if table.assignments:
        _lead(table, "synthesis")
    else:
        _lead(table, ReportTurn.name if table.discussion.delegation and plan_of(table.run) else "answer")


def _lead(table: Table, kind: str, *, timeout_seconds: float | None = None) -> None:
    """Starts the turn of whoever leads this phase, or notes that it ended with no result."""
    discussion = table.discussion
    if turn := discussion.turn:
        if not turn.is_open:
            change(discussion, error=turn.error or f"The turn of {turn.agent.name} was cancelled.")
        return
    if agent := _manager(table):
        thread_id = table.thread_for(agent, "manager")
    elif table.heard:
        # The first seat, unless it failed: the same model would most likely fail the synthesis too.
        first = min(table.heard, key=lambda seat: seat.status != SeatStatus.COMPLETED)
        agent, thread_id = first.agent, first.thread_id
    else:
        change(discussion, error="This session's agents have been deleted. Start a new session.")
        return
    turn = add_turn(
        table.run,
        kind=kind,
        agent=agent,
        thread_id=thread_id,
        subject=discussion.id,
        timeout_seconds=timeout_seconds,
    )
    change(discussion, turn=turn)


def _manager(table: Table) -> Agent | None:
    manager = table.settings.manager
    return manager if manager and not manager.deleted else None


def _seat_turn(table: Table, seat: Assignment, kind: str, *, repairs: int = 0) -> Turn:
    return add_turn(
        table.run,
        kind=kind,
        agent=seat.agent,
        thread_id=seat.thread_id,
        subject=seat.id,
        repairs=int(repairs),
        timeout_seconds=table.settings.seat_timeout_seconds,
    )


def _seats_busy(table: Table) -> bool:
    return any(seat.turn and seat.turn.is_open for seat in table.assignments)


STEPS: dict[str, Callable[[Table], None]] = {
    Phase.DESCRIBING: partial(await_errand, kind=DescribeTurn.name),
    Phase.DISPATCHING: _dispatch,
    Phase.CLARIFYING: _clarify,
    Phase.SPEAKING: _speak,
    Phase.REVIEWING: _review,
    Phase.ACTING: _act,
    Phase.PLANNING: partial(await_errand, kind=PlanTurn.name),
    Phase.EXECUTING: execute,
    Phase.ANSWERING: _answer,
}
