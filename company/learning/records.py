"""An agent's record: counted from reviews, deliveries and calls, and never written by a model."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count, F, Q

from company.approval_rates import Reviews, reviews_of
from company.delivery import DeliveryFeedback
from company.models import Report
from opc_site.agents.models import Agent
from opc_site.engine.models import Checkpoint, CheckpointStatus
from opc_site.engine.usage.report import used_by

# A fork starts with copies of its original's rows, which count there.
NOT_COPIED = Q(seq__gt=F("run__copied_seq"))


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
