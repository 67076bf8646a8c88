"""A session's rows as they were at a point.

It takes no lock. The rows are read before the journal, so each change that they show has its entry there.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.db import models
from django.db.models import Q, Sum
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.engine.journal import Entry
from opc_site.engine.models import Recorded, Run, RunRow, Session
from opc_site.engine.rewind import rules
from opc_site.engine.rewind.points import Point, require_events
from opc_site.errors import Conflict, TooLarge

Row = TypeVar("Row", bound=models.Model)


@dataclass
class Past:
    point: Point
    rows: dict[rules.Table, list[Any]] = field(default_factory=dict)
    # The journal's entries from before the point that travel in events after it.
    stragglers: list[Entry] = field(default_factory=list)

    @property
    def run(self) -> Run:
        """The original, as it is now."""
        return self.point.turn.run

    @property
    def session(self) -> Session:
        return self.run.session

    def of(self, table: type[Row]) -> list[Row]:
        return self.rows[table]

    def ids(self, table: rules.Table, column: str = "pk") -> set[Any]:
        return {getattr(row, column) for row in self.rows[table]}

    def so_far(self, run: str = "run") -> Q:
        """Selects what the session's earlier runs made, and what this one had, by a `seq`."""
        earlier = self.session.runs.filter(number__lt=self.run.number)
        return Q(**{f"{run}__in": earlier}) | Q(**{run: self.run}, seq__lte=self.point.seq)


def past_at(point: Point) -> Past:
    past = Past(point)
    _check_size(past)
    _check_tables(past)
    past.rows[Run] = list(past.session.runs.filter(number__lte=past.run.number).order_by("number"))
    for table in rules.CARRIED:
        past.rows[table] = list(table._default_manager.filter(past.so_far()).order_by("seq"))
    _wind_back(past)
    for chosen, choose in rules.CHOSEN.items():
        past.rows[chosen] = list(choose(past))
    # They may have been deleted while they were read.
    require_events(past.run)
    return past


def _check_size(past: Past) -> None:
    earlier = past.session.runs.filter(number__lt=past.run.number).aggregate(all=Sum("last_seq", default=0))
    if earlier["all"] + past.point.seq > limits.FORK_EVENTS:
        message = _("A fork can copy %(limit)d events at most. Fork from an earlier turn.")
        raise TooLarge(message % {"limit": limits.FORK_EVENTS})


def _check_tables(past: Past) -> None:
    for table in (*rules.REFUSED, *rules.undeclared()):
        within = past.so_far() if issubclass(table, RunRow) else Q(**{rules.owned()[table]: past.session.id})
        if table._default_manager.filter(within).exists():
            unknown = _("A fork cannot copy this session's %s.") % table._meta.verbose_name_plural
            raise Conflict(str(rules.REFUSED.get(table, unknown)))


def _wind_back(past: Past) -> None:
    seq = past.point.seq
    earliest: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    later = past.run.events.filter(seq__gt=seq, undo__isnull=False).order_by("seq")
    for entries in later.values_list("undo", flat=True).iterator():
        for entry in entries or ():
            made_at, topic, row_id, before = entry
            if made_at <= seq:
                past.stragglers.append(entry)
            else:
                earliest[topic][row_id] = before | earliest[topic].get(row_id, {})
    tables: list[type[Recorded]] = [Run, *rules.CARRIED]
    for table in tables:
        rows = {row.id: row for row in past.rows[table]}
        for row_id, values in earliest[table.topic].items():
            was_deleted = "id" in values and values["seq"] <= seq
            if was_deleted and row_id not in rows:
                rows[row_id] = table()
                past.rows[table].append(rows[row_id])
            if row_id in rows:
                for column, value in values.items():
                    stored: Any = table._meta.get_field(column)
                    setattr(rows[row_id], column, stored.to_python(value))
