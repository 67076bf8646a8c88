"""The live org chart: who is doing what, and what it has cost."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from django.db.models import Count, F, Window
from django.db.models.functions import RowNumber

from company.models import Role, WorkItem, WorkKind
from company.pages.chart import Node, draw_chart, with_managers
from company.pages.columns import URGENT_FIRST
from company.pages.costs import Cost, role_costs
from company.pages.standing import Standing, for_cards, standings_of
from company.phases import SETTLED, UNSETTLED, Phase
from opc_site.engine.models import Run, TurnStatus

ITEMS_A_ROLE = 2
ITEMS_NAMED = 100


@dataclass
class Desk:
    working: list[Standing] = field(default_factory=list)
    # What it does for others at this moment.
    reviewing: int = 0
    advising: bool = False
    open: int = 0
    approved: int = 0
    unverified: int = 0
    failed: int = 0
    cost: Cost | None = None

    @property
    def is_busy(self) -> bool:
        at_work = (each for each in self.working if each.streaming_turn_id and not each.card)
        return bool(self.reviewing or self.advising or any(at_work))

    @property
    def items(self) -> int:
        return self.open + self.approved + self.unverified + self.failed


@dataclass
class Staff:
    chart: Node
    left_out: int


def staff_of(run: Run, roles: Mapping[str, Role], *, most: int) -> Staff:
    """With more than `most` roles, those at work come first, and the rest are left out."""
    everyone, desks = list(roles.values()), _desks(run, roles)
    busy = [slug for slug, desk in desks.items() if desk.is_busy]
    by_need = sorted(
        roles, key=lambda slug: (not desks[slug].is_busy, not desks[slug].open, not desks[slug].cost)
    )
    kept = with_managers(everyone, by_need[:most])
    chart = draw_chart([role for role in everyone if role.slug in kept], details=desks, reveal=busy)
    return Staff(chart, len(roles) - len(kept))


def _desks(run: Run, roles: Mapping[str, Role]) -> dict[str, Desk]:
    desks: dict[str, Desk] = defaultdict(Desk)
    work = run.work_items.filter(kind=WorkKind.WORK)
    for role, phase, unverified, count in work.values_list("role", "phase", "unverified").annotate(
        Count("id")
    ):
        desk = desks[role]
        desk.unverified += count * unverified
        desk.approved += count * (phase == Phase.APPROVED and not unverified)
        desk.failed += count * (phase == Phase.FAILED)
        desk.open += count * (phase not in SETTLED)
    place = Window(RowNumber(), partition_by=F("role"), order_by=[URGENT_FIRST.asc(), "seq"])
    begun = run.work_items.filter(phase__in=UNSETTLED, started=True).annotate(place=place)
    ids = begun.filter(place__lte=ITEMS_A_ROLE).order_by("place", "seq").values_list("id", flat=True)
    items = for_cards(WorkItem.objects.filter(id__in=list(ids[:ITEMS_NAMED]))).order_by(URGENT_FIRST, "seq")
    for standing in standings_of(run, roles, list(items)).values():
        desks[standing.item.role].working.append(standing)
    reviews = run.review_cards.filter(outcome="", turn__status=TurnStatus.RUNNING)
    for role, count in reviews.values_list("reviewer").annotate(Count("id")):
        desks[role].reviewing = count
    asked = run.questions.filter(answered=False)
    running = run.turns.filter(finished_at=None, status=TurnStatus.RUNNING)
    seats = run.assignments.filter(discussion__in=asked.values("meeting"), turn__in=running)
    in_meetings = set(seats.values_list("agent", flat=True))
    consulted = set(asked.filter(id__in=running.values("subject")).values_list("role", flat=True))
    costs = role_costs(run.id, list(roles.values()))
    for slug, role in roles.items():
        desks[slug].advising = slug in consulted or role.agent_id in in_meetings
        desks[slug].cost = costs.get(slug)
    return desks
