"""The moment in a run at which a fork from one of its turns begins."""

from dataclasses import dataclass
from datetime import datetime

from django.utils.translation import gettext as _

from opc_site.engine.kinds import KINDS, kind_of
from opc_site.engine.models import Run, Turn, TurnStatus
from opc_site.errors import Conflict

CALLED = "call.created"
# What that event becomes in a fork, which has no row for the call.
REUSED = "reused"


@dataclass(frozen=True)
class Point:
    # The turn that is done again.
    turn: Turn
    # The last event that is kept, and when the next one happened.
    seq: int
    at: datetime


def point_of(turn: Turn) -> Point:
    """The last moment at which the turn had done nothing, so that most of the work beside it is kept.

    It always lies between two steps of the engine, where the rows obey all their rules.
    """
    require_events(turn.run)
    if turn.is_open:
        raise Conflict(_("This turn has not finished. Fork from it once it has."))
    if kind_of(turn).optional:
        raise Conflict(_("This turn came after the answer, and had no part in it. Fork from an earlier one."))
    if not kind_of(turn).asks_model:
        turn = _successor(turn)
    events = turn.run.events.filter(seq__gt=turn.seq).order_by("seq").values_list("seq", flat=True)
    if replied := turn.messages.filter(role="assistant").order_by("id").values_list("seq", flat=True).first():
        first = events.filter(seq__lte=replied, type__in=(CALLED, REUSED), data__turn=turn.id).last()
    else:
        # A cancellation comes in the middle of a step of somebody else's.
        happened = TurnStatus.FAILED if turn.status == TurnStatus.FAILED else TurnStatus.RUNNING
        first = events.filter(type=f"turn.{happened}", data__id=turn.id).first()
    if first is None:
        raise Conflict(_("This turn never started. Fork from an earlier one."))
    # An external agent acts before it replies.
    if acted := turn.actions.order_by("seq").values_list("seq", flat=True).first():
        first = min(first, acted)
    return Point(turn, first - 1, turn.run.events.values_list("at", flat=True).get(seq=first))


def require_events(run: Run) -> None:
    if Run.objects.filter(session_id=run.session_id, number__lte=run.number, pruned_seq__gt=0).exists():
        raise Conflict(_("This session's old events have been deleted, so it can no longer be forked."))


def _successor(turn: Turn) -> Turn:
    """A turn that only carries out actions has nothing to change, so it is kept."""
    ends = [f"turn.{status}" for status in (TurnStatus.COMPLETED, TurnStatus.FAILED, TurnStatus.CANCELLED)]
    ended = turn.run.events.filter(seq__gt=turn.seq, type__in=ends, data__id=turn.id).latest("seq")
    asking = [name for name, kind in KINDS.items() if kind.asks_model]
    following = turn.run.turns.filter(seq__gt=ended.seq, kind__in=asking).order_by("seq").first()
    if following is None or following.is_open:
        raise Conflict(
            _(
                "This turn asked no model, as with a plan's tasks, and no later turn that does has finished. "
                "Fork from an earlier one, or once the next reply is in."
            )
        )
    return following
