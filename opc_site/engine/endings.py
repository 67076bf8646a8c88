"""The three ways in which a turn ends."""

from typing import Any

from opc_site.engine.actions import abandon_actions
from opc_site.engine.batch import current
from opc_site.engine.budgets import forfeit
from opc_site.engine.checkpoints import pending, withdraw
from opc_site.engine.kinds import kind_of
from opc_site.engine.models import Turn, TurnStatus
from opc_site.engine.rows import advance_later
from opc_site.engine.turns import move
from opc_site.text import storable


def complete_turn(turn: Turn) -> None:
    _end(turn, TurnStatus.COMPLETED, error="")


def fail_turn(turn: Turn, *, error: str, timed_out: bool = False, needs_person: bool = False) -> None:
    _end(turn, TurnStatus.FAILED, error=storable(error), timed_out=timed_out, needs_person=needs_person)


def cancel_turn(turn: Turn) -> None:
    """If a worker is at it, the worker lets go, and whatever result it still gets is dropped."""
    if turn.status == TurnStatus.RUNNING:
        current.get().interrupted.add(turn.run_id)
        forfeit(turn)
    if turn.is_open:
        _end(turn, TurnStatus.CANCELLED)


def _end(turn: Turn, status: TurnStatus, **values: Any) -> None:
    move(turn, status, finished_at=current.get().now, **values)
    if status != TurnStatus.COMPLETED:
        abandon_actions(turn)
        for checkpoint in pending(turn.run, turn=turn):
            withdraw(checkpoint)
    turn.memo.pop("exchange", None)
    kind_of(turn).ended(turn)
    advance_later(turn.run)
