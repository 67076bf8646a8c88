"""An agent's record: counted from reviews, deliveries and calls, and never written by a model."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db.models import Count, F, Q

from company.delivery import DeliveryFeedback
from company.forking import JUDGED_HERE
from company.models import Outcome, Report, ReviewCard
from opc_site.agents.models import Agent
from opc_site.engine.models import Checkpoint, CheckpointStatus
from opc_site.engine.usage.report import used_by

SENT_BACK = (Outcome.REJECTED, Outcome.AUTO_DONE_REWORK_CAP)
UNVERIFIED = (Outcome.AUTO_DONE_REWORK_CAP, Outcome.PARSE_FAILED_AUTO_DONE)
# A fork starts with copies of its original's rows, which count there.
NOT_COPIED = Q(seq__gt=F("run__copied_seq"))


@dataclass
class Reviews:
    reviewed: int = 0
    first_pass_approvals: int = 0
    reworks: int = 0
    unverified: int = 0


@dataclass
class Record(Reviews):
    deliveries_accepted: int = 0
    deliveries_sent_back: int = 0
    calls: int = 0
    tokens: int = 0
    # None once any call had no known price.
    cost_usd: Decimal | None = None

    @property
    def first_pass_rate(self) -> float | None:
        return self.first_pass_approvals / self.reviewed if self.reviewed else None


def reviews_of(agents: Collection[Agent]) -> dict[str, Reviews]:
    """By agent id. A verdict counts for whoever wrote what was judged, even if the item has since moved."""
    at_once = Q(outcome=Outcome.APPROVED, work_item__rework_count=0)
    rows: Any = (
        ReviewCard.objects.filter(JUDGED_HERE, report__author__in=agents)
        .values(author=F("report__author"))
        .annotate(
            reviewed=Count("work_item", distinct=True, filter=Q(outcome__in=[Outcome.APPROVED, *SENT_BACK])),
            first_pass_approvals=Count("work_item", distinct=True, filter=at_once),
            reworks=Count("id", filter=Q(outcome=Outcome.REJECTED)),
            unverified=Count("id", filter=Q(outcome__in=UNVERIFIED)),
        )
    )
    found: dict[str, Reviews] = defaultdict(Reviews)
    for row in rows:
        author = row.pop("author")
        found[author] = Reviews(**row)
    return found


def record_of(agent: Agent) -> Record:
    answers = Checkpoint.objects.filter(
        NOT_COPIED,
        run__in=Report.objects.filter(author=agent).values("run"),
        kind=DeliveryFeedback.name,
        status=CheckpointStatus.RESOLVED,
    ).aggregate(
        deliveries_accepted=Count("id", filter=Q(decision="accept")),
        deliveries_sent_back=Count("id", filter=~Q(decision="accept")),
    )
    spent = used_by(agent)
    return Record(
        **vars(reviews_of([agent])[agent.id]),
        **answers,
        calls=spent.calls,
        tokens=spent.tokens,
        cost_usd=spent.cost_usd,
    )
