"""A time axis that leaves out long stretches in which nothing worked, such as a night before an approval."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

# Seconds since the epoch.
Span = tuple[float, float]

LONGEST_PAUSE = 60
# Percent of the axis. Nothing is drawn narrower, so a lane has a bounded number of bars.
THINNEST = 0.4
TICK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400)
MOST_TICKS = 5


@dataclass(frozen=True)
class Bar:
    x: float
    width: float


def merged(spans: Iterable[Span], *, across: float) -> list[Span]:
    """Joins the spans that overlap, or are no further apart than `across`."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + across:
            joined[-1] = (joined[-1][0], max(joined[-1][1], end))
        else:
            joined.append((start, end))
    return joined


class Scale:
    def __init__(self, whole: Span, busy: Iterable[Span]) -> None:
        start, end = whole
        self.kept = merged([(start, start), *busy, (end, end)], across=LONGEST_PAUSE)
        self.offsets = [0.0]
        for first, last in self.kept:
            self.offsets.append(self.offsets[-1] + last - first)
        self.seconds = max(self.offsets[-1], 0.001)
        self.left_out = self.kept[-1][1] - self.kept[0][0] - self.offsets[-1] if self.kept[1:] else 0

    def at(self, moment: float) -> float:
        index = max(bisect_right(self.kept, moment, key=lambda span: span[0]) - 1, 0)
        first, last = self.kept[index]
        return self._percent(self.offsets[index] + min(moment, last) - first)

    def bars(self, spans: Iterable[Span]) -> list[Bar]:
        placed = merged(((self.at(start), self.at(end)) for start, end in spans), across=THINNEST)
        return [
            Bar(min(start, 100 - THINNEST), round(max(end - start, THINNEST), 2)) for start, end in placed
        ]

    @property
    def cuts(self) -> list[float]:
        """Where a pause was left out."""
        places = [self._percent(offset) for offset in self.offsets[1:-1]]
        return [start for start, _end in merged(zip(places, places, strict=True), across=THINNEST)]

    @property
    def ticks(self) -> list[tuple[float, float]]:
        """Each has its place, and the seconds that it stands for. The end is kept free for a label."""
        room = self.seconds * 0.85
        step = next((step for step in TICK_STEPS if room / step < MOST_TICKS), room / MOST_TICKS)
        return [(self._percent(step * count), step * count) for count in range(int(room / step) + 1)]

    def _percent(self, seconds: float) -> float:
        return round(100 * seconds / self.seconds, 2)
