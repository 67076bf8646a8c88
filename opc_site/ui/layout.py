"""Places a graph's boxes in columns, left to right, with a free lane for each line that skips a column."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

WIDTH, HEIGHT = 204, 84
ACROSS, DOWN, MARGIN = 48, 14, 4
ARROW = 2


@dataclass
class Layout:
    # The top left corner of each box, and an SVG path for each line.
    corners: dict[str, tuple[int, int]]
    paths: dict[tuple[str, str], str]
    width: int
    height: int


def lay_out(boxes: Sequence[str], lines: Sequence[tuple[str, str]]) -> Layout:
    """Each line goes from a box to one that comes after it. They form no cycle."""
    sources: dict[str, list[str]] = {box: [] for box in boxes}
    for start, end in lines:
        sources[end].append(start)
    column: dict[str, int] = {}
    for box in TopologicalSorter(sources).static_order():
        column[box] = max((column[source] + 1 for source in sources[box]), default=0)

    # A stop is a box in its own column, or the lane that the box's lines share in a later one.
    before: dict[tuple[str, int], set[tuple[str, int]]] = {(box, column[box]): set() for box in boxes}
    routes = {}
    for start, end in lines:
        routes[start, end] = [*((start, at) for at in range(column[start], column[end])), (end, column[end])]
        for earlier, later in pairwise(routes[start, end]):
            before.setdefault(later, set()).add(earlier)
    by_column = defaultdict(list)
    for stop in before:
        by_column[stop[1]].append(stop)

    middle: dict[tuple[str, int], int] = {}
    for at in sorted(by_column):
        wanted = {stop: fmean([middle[each] for each in before[stop]] or [0]) for stop in by_column[at]}
        top = MARGIN
        for stop in sorted(wanted, key=wanted.__getitem__):
            half = HEIGHT // 2 if column[stop[0]] == at else 0
            middle[stop] = max(round(wanted[stop]), top + half)
            top = middle[stop] + half + DOWN
    return Layout(
        corners={box: (_left(at), middle[box, at] - HEIGHT // 2) for box, at in column.items()},
        paths={
            line: _path([(_left(stop[1]), middle[stop]) for stop in stops]) for line, stops in routes.items()
        },
        width=_left(len(by_column)) - ACROSS + MARGIN,
        height=max(middle.values(), default=0) + HEIGHT // 2 + MARGIN,
    )


def _left(column: int) -> int:
    return MARGIN + column * (WIDTH + ACROSS)


def _path(stops: Sequence[tuple[int, int]]) -> str:
    steps = [f"M{stops[0][0] + WIDTH} {stops[0][1]}"]
    for (_x, was), (x, y) in pairwise(stops):
        bend = x - ACROSS // 2
        steps.append(f"H{x - ACROSS}C{bend} {was} {bend} {y} {x - 4 * ARROW} {y}")
    return f"{''.join(steps)}H{stops[-1][0] - ARROW}"
