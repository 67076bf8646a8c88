from dataclasses import dataclass, fields
from decimal import Decimal
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from opc_site.engine.models import Call


@dataclass(frozen=True)
class Figures:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    known_cost_usd: Decimal = Decimal(0)
    unpriced_calls: int = 0
    estimated_calls: int = 0

    def __add__(self, other: "Figures") -> "Figures":
        return Figures(*(getattr(self, name) + getattr(other, name) for name in NAMES))

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cost_usd(self) -> Decimal | None:
        return None if self.unpriced_calls else self.known_cost_usd


NAMES = [field.name for field in fields(Figures)]
TALLY_SUMS = [Sum(name) for name in NAMES]
CALL_SUMS = [
    Count("id"),
    *(Sum(name) for name in ("input_tokens", "output_tokens", "cached_tokens")),
    Sum("cost_usd", default=Decimal(0)),
    Count("id", filter=(Q(input_tokens__gt=0) | Q(output_tokens__gt=0)) & Q(cost_usd=None)),
    Count("id", filter=Q(estimated=True)),
]


def summed(rows: QuerySet[Any], *by: str) -> QuerySet[Any]:
    """Calls or tallies in groups. Each sum is named `sum_{figure}`."""
    sums = CALL_SUMS if rows.model is Call else TALLY_SUMS
    return rows.values_list(*by).annotate(**{f"sum_{n}": each for n, each in zip(NAMES, sums, strict=True)})


def by_key(groups: QuerySet[Any]) -> dict[tuple[Any, ...], Figures]:
    """Reads the groups of `summed`."""
    return {row[: -len(NAMES)]: Figures(*row[-len(NAMES) :]) for row in groups}
