"""The geometry of the Usage page's charts, in percent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opc_site.engine.usage.figures import Figures
from opc_site.engine.usage.report import Row
from opc_site.ui import formats

MOST_LINES = 4
LABELLED_DAYS = 4
# A day that used anything is seen.
LOWEST = 1.0


class Column(NamedTuple):
    row: Row
    x: float
    y: float
    height: float


@dataclass(frozen=True)
class DayChart:
    columns: list[Column]
    width: float
    # Each grid line's height from the top, with its label.
    lines: list[tuple[float, str]]
    labelled: list[Column]


def amount(figures: Figures, *, in_money: bool) -> float:
    return float(figures.known_cost_usd if in_money else figures.tokens)


def day_chart(days: Sequence[Row], *, in_money: bool) -> DayChart:
    amounts = [amount(row.figures, in_money=in_money) for row in days]
    step = _round_step(max(*amounts, 0.0004 if in_money else MOST_LINES) / MOST_LINES)
    steps = max(math.ceil(max(amounts) / step), 1)
    slot = 100 / len(days)
    width = min(slot * 0.72, 10)
    columns = []
    for place, (row, used) in enumerate(zip(days, amounts, strict=True)):
        height = round(used and max(100 * used / (step * steps), LOWEST), 2)
        columns.append(
            Column(row, round(slot * (place + 0.5) - width / 2, 3), round(100 - height, 2), height)
        )
    lines = [
        (
            round(100 - 100 * n / steps, 2),
            formats.money(step * n) if in_money else formats.tokens(int(step * n)),
        )
        for n in range(steps + 1)
    ]
    return DayChart(columns, round(width, 3), lines, columns[:: math.ceil(len(days) / LABELLED_DAYS)])


def with_shares(rows: Sequence[Row], *, in_money: bool) -> list[tuple[Row, float]]:
    """Each row with its percent of the largest."""
    amounts = [amount(row.figures, in_money=in_money) for row in rows]
    most = max(amounts, default=0) or 1
    return [(row, round(100 * used / most, 1)) for row, used in zip(rows, amounts, strict=True)]


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= least)
