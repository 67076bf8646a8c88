"""How each agent's work items were judged, for the Usage page."""

from collections import Counter, defaultdict
from typing import Any

from django.db.models import Count, Q

from company.forking import WORKED_HERE
from company.models import Role, WorkItem, WorkKind
from company.phases import Phase
from opc_site.engine.usage.period import Period
from opc_site.engine.usage.report import Approvals
from opc_site.teams.models import Team

APPROVED = Q(phase=Phase.APPROVED, unverified=False)
COUNTS = {
    "judged": Count("id"),
    "first_pass": Count("id", filter=APPROVED & Q(rework_count=0)),
    "after_rework": Count("id", filter=APPROVED & Q(rework_count__gt=0)),
    "not_verified": Count("id", filter=Q(unverified=True)),
}


def approval_rates(team: Team, period: Period) -> list[Approvals]:
    """Of the items made in the period. One counts once it has closed after a review, or been sent back."""
    items = WorkItem.objects.filter(
        Q(phase=Phase.APPROVED) | Q(rework_count__gt=0),
        WORKED_HERE,
        run__boards__chart__team=team,
        kind=WorkKind.WORK,
        created_at__range=period.moments,
    )
    groups: list[Any] = list(items.values("run__boards__chart", "role").annotate(**COUNTS))
    roles = Role.objects.filter(chart__in={group["run__boards__chart"] for group in groups})
    staff = {row[:2]: row[2:] for row in roles.values_list("chart", "slug", "agent__slug", "agent__name")}
    counts: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for group in groups:
        counts[staff[group["run__boards__chart"], group["role"]]].update(
            {name: group[name] for name in COUNTS}
        )
    return [Approvals(slug, name, *(each[n] for n in COUNTS)) for (slug, name), each in counts.items()]
