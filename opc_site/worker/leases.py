"""Taking, checking and giving up the right to work on a turn."""

import random
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber

from opc_site.engine.actions import interrupt_actions
from opc_site.engine.batch import current
from opc_site.engine.budgets import give_back, settle
from opc_site.engine.endings import fail_turn
from opc_site.engine.kinds import kind_of
from opc_site.engine.models import CallOutcome, Run, RunStatus, Turn, TurnStatus
from opc_site.engine.rows import change, get, own
from opc_site.engine.runs import fail_run
from opc_site.engine.turns import make_ready, move, open_turns
from opc_site.llm.messages import Usage
from opc_site.prepared import prepared
from opc_site.worker.models import Shift

CLAIM_SIZE = 100
MAX_ATTEMPTS = 3
MAX_LOST_LEASES = 5
BACKOFF_SECONDS = (1, 3)
# A provider that asks for a longer wait than this is passed over for the fallback model.
LONG_WAIT_SECONDS = 60


class LeaseLost(Exception):
    """The turn is no longer this worker's, or is no longer as this worker knows it."""


@dataclass(slots=True)
class Lease:
    run_id: str
    turn_id: str
    fence: int
    # Keeps the row in memory between transactions. Only the database thread looks at it.
    turn: Turn

    def current_turn(self) -> Turn:
        """The turn under its run's lock. It may have been cancelled, but nobody else has claimed it."""
        try:
            self.turn = get(current.get().run(self.run_id), Turn, self.turn_id)
        except (Run.DoesNotExist, Turn.DoesNotExist):
            raise LeaseLost from None
        if self.turn.fence != self.fence:
            raise LeaseLost
        return self.turn


class Due(NamedTuple):
    turn_id: str
    run_id: str
    not_before: datetime


class Running(NamedTuple):
    turn_id: str
    run_id: str
    shift: str
    fence: int
    interrupted: bool


def _open(status: TurnStatus) -> QuerySet[Turn]:
    return Turn.objects.filter(finished_at=None, status=status)


def _ready(session_id: str) -> QuerySet[Turn]:
    """A shift with a session works for that one alone, and the others keep off it."""
    if session_id:
        return _open(TurnStatus.READY).filter(run__session_id=session_id)
    return _open(TurnStatus.READY).exclude(run__session_id__in=Shift.objects.values("session_id"))


@prepared
def _earliest(session_id: str) -> QuerySet[Turn, tuple[str, str, datetime]]:
    return (
        _ready(session_id).order_by("not_before").values_list("id", "run_id", "not_before")[: CLAIM_SIZE + 1]
    )


def ready_turns(*, session_id: str, limit: int, now: datetime, sated: Collection[str]) -> list[Due]:
    """The earliest ready turns, due or not. If more are due than fit, the teams take turns.

    The teams in `sated` get no more.
    """
    rows = _earliest(session_id)[: limit + 1]
    if rows and (sated or (len(rows) > limit and rows[limit][2] <= now)):
        place = Window(RowNumber(), partition_by=F("run__team_id"), order_by="not_before")
        due = _ready(session_id).filter(not_before__lte=now).exclude(run__team_id__in=sated)
        fair = due.order_by(place, "not_before")
        rows = list(fair.values_list("id", "run_id", "not_before")[: limit + 1])
    return [Due(*row) for row in rows]


@prepared
def _still_ready(turn_ids: list[str]) -> QuerySet[Turn]:
    return _open(TurnStatus.READY).filter(id__in=turn_ids).select_related("agent").order_by("seq")


def offer(turn_ids: list[str]) -> None:
    """Puts stored turns before the batch's claim, beside those that the batch itself made ready."""
    batch = current.get()
    for turn in _still_ready(turn_ids):
        batch.ready.append(own(batch.runs[turn.run_id], turn))


def claim(turn: Turn, *, shift_id: str) -> Lease:
    move(turn, TurnStatus.RUNNING, shift=shift_id, fence=turn.fence + 1)
    if turn.run.status == RunStatus.QUEUED:
        change(turn.run, status=RunStatus.RUNNING)
    return Lease(turn.run_id, turn.id, turn.fence, turn)


@prepared
def _running() -> QuerySet[Turn, tuple[str, str, str, int, bool]]:
    return _open(TurnStatus.RUNNING).values_list("id", "run_id", "shift", "fence", "interrupted")


@prepared
def _shifts() -> QuerySet[Shift, str]:
    return Shift.objects.values_list("id", flat=True)


def running_turns() -> tuple[list[Running], set[str]]:
    """Every running turn, and the live shifts. In this order, no turn is seen without a shift that it has."""
    return [Running(*row) for row in _running()], set(_shifts())


def let_go(turn: Turn) -> None:
    """Hands a turn back, as at a stop or a clean shutdown. It counts as no failure."""
    if turn.status == TurnStatus.RUNNING:
        _tidy(turn)
        make_ready(turn)


def take_back(seen: Running, *, holder_died: bool) -> None:
    """Frees a turn that nobody is working on, and fences its last holder out."""
    if (run := current.get().runs.get(seen.run_id)) is None:
        return
    turn = get(run, Turn, seen.turn_id)
    if (turn.status, turn.fence) != (TurnStatus.RUNNING, seen.fence):
        return
    change(turn, fence=turn.fence + 1, lost_leases=turn.lost_leases + holder_died)
    if holder_died:
        write_off(turn)
    if turn.lost_leases < MAX_LOST_LEASES:
        let_go(turn)
    else:
        cause = (
            f"its worker died or froze {MAX_LOST_LEASES} times in a row. See the server's log, then retry."
        )
        fail_turn(turn, error=f"{turn.agent.name}: {cause}")


def attempt_failed(
    turn: Turn, *, error: str, retryable: bool = True, retry_after: float = 0, needs_person: bool = False
) -> None:
    """Tries the turn again later, or with its agent's fallback model, or fails it."""
    if turn.status != TurnStatus.RUNNING:
        give_back(turn)
        return
    _tidy(turn)
    if kind_of(turn).optional:
        fail_turn(turn, error=f"{turn.agent.name}: {error}")
        return
    attempts = turn.attempts + 1
    wait = max(
        retry_after, BACKOFF_SECONDS[min(attempts, len(BACKOFF_SECONDS)) - 1] * random.uniform(0.75, 1)
    )
    in_time = turn.timeout_seconds is None or turn.seconds + wait < turn.timeout_seconds
    can_fall_back = bool(turn.agent.fallback_model) and not turn.on_fallback
    if retryable and attempts < MAX_ATTEMPTS and in_time and not (can_fall_back and wait > LONG_WAIT_SECONDS):
        not_before = current.get().now + timedelta(seconds=wait)
        make_ready(turn, not_before=not_before, attempts=attempts, error=error, seconds=turn.seconds + wait)
    elif can_fall_back:
        make_ready(turn, attempts=0, error=error, on_fallback=True)
    else:
        change(turn, attempts=attempts)
        fail_turn(turn, error=f"{turn.agent.name}: {error}", needs_person=needs_person)


def time_out(turn: Turn) -> None:
    if turn.status == TurnStatus.RUNNING:
        give_back(turn)
        cause = f"did not finish within {turn.timeout_seconds:g} seconds."
        fail_turn(turn, error=f"{turn.agent.name} {cause}", timed_out=True)


def break_off(run_id: str, *, error: str) -> None:
    """The last resort when a run's own rules raise: the run fails without them, and can be retried."""
    if (run := current.get().runs.get(run_id)) is None:
        return
    if run.is_live:
        fail_run(run, error=error)
    for turn in open_turns(run, status=TurnStatus.RUNNING):
        change(turn, fence=turn.fence + 1)
        write_off(turn)
        let_go(turn)


def write_off(turn: Turn) -> None:
    """Records the call in flight, if any, as lost. It may have been paid for, so its worst case is spent."""
    if turn.provider:
        settle(turn, Usage(estimated=True), outcome=CallOutcome.LOST)


def _tidy(turn: Turn) -> None:
    give_back(turn)
    interrupt_actions(turn)
