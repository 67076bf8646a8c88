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
    _end([turn], TurnStatus.COMPLETED, error="")


def fail_turn(turn: Turn, *, error: str, timed_out: bool = False, needs_person: bool = False) -> None:
    _end([turn], TurnStatus.FAILED, error=storable(error), timed_out=timed_out, needs_person=needs_person)


def cancel_turn(*turns: Turn) -> None:
    """If a worker is at one, the worker lets go, and whatever result it still gets is dropped."""
    for turn in turns:
        if turn.status == TurnStatus.RUNNING:
            current.get().interrupted.add(turn.run_id)
            forfeit(turn)
    if still_open := [turn for turn in turns if turn.is_open]:
        _end(still_open, TurnStatus.CANCELLED)


def _end(turns: list[Turn], status: TurnStatus, **values: Any) -> None:
    """They are of one run."""
    run = turns[0].run
    for turn in turns:
        move(turn, status, finished_at=current.get().now, **values)
    if status != TurnStatus.COMPLETED:
        abandon_actions(turns)
        for checkpoint in pending(run, turn__in=turns):
            withdraw(checkpoint)
    for turn in turns:
        turn.memo.pop("exchange", None)
        kind_of(turn).ended(turn)
    advance_later(run)
