"""What a fork does with a roundtable's tables."""

from collections.abc import Iterable

from django.db.models import Q

from opc_site.engine.rewind import rules
from opc_site.engine.rewind.past import Past
from roundtable.models import Assignment, Contribution, CrossReview, Discussion, Roundtable, Seat


def register_tables() -> None:
    rules.carry(Discussion, Assignment, Contribution, CrossReview)
    rules.carry_chosen(Roundtable, _roundtables)
    rules.carry_chosen(Seat, lambda past: Seat.objects.filter(roundtable__in=past.of(Roundtable)))


def _roundtables(past: Past) -> Iterable[Roundtable]:
    """The session's own, and those of the meetings that had been called."""
    wanted = Q(session=past.session) | Q(id__in=past.ids(Discussion, "roundtable_id"))
    for roundtable in Roundtable.objects.filter(wanted):
        # It is an approval given in advance, under which the fork would repeat the original's mutations.
        roundtable.auto_approve_plans = False
        yield roundtable
