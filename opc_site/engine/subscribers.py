"""Lets a higher layer act on events inside the transaction that makes them."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from opc_site.engine.models import Event, Run

Take = Callable[[Mapping[str, Run], Sequence[Event]], None]

SUBSCRIBERS: list[tuple[QuerySet[Any], Take]] = []


def register_subscribers(rows: QuerySet[Any], take: Take) -> None:
    """`take` gets a batch's runs and new events, less those of runs whose `team` had none of the `rows`."""
    SUBSCRIBERS.append((rows, take))


def has_subscribers() -> Any:
    """A column for a statement that locks runs or a session, so that a team with none pays for no other."""
    return reduce(or_, (Exists(rows.filter(team=OuterRef("team"))) for rows, _take in SUBSCRIBERS))


def pass_on(runs: Mapping[str, Run], events: Sequence[Event]) -> None:
    if events:
        for _rows, take in SUBSCRIBERS:
            take(runs, events)
