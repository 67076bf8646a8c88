"""A run's public state at one event, which later events keep up to date."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db.models import QuerySet

from opc_site.engine.models import Event, Run, RunRow


@dataclass
class Snapshot:
    last_seq: int
    # Each row's public values, by its topic and then its id.
    rows: dict[str, dict[str, dict[str, Any]]]

    def fold(self, events: Iterable[Event]) -> None:
        for event in events:
            topic, _dot, happened = event.type.partition(".")
            if happened == "deleted":
                self.rows[topic].pop(event.data["id"], None)
            elif topic in self.rows:
                self.rows[topic].setdefault(event.data["id"], {}).update(event.data)
            self.last_seq = event.seq


def snapshot_of(run: Run) -> Snapshot:
    """Takes no lock, so it never holds up a worker.

    The tables are read one after another while the run goes on. Whatever changed since `run` was read
    has an event with its new value, so folding those in brings every row to the same moment.
    """
    snapshot = Snapshot(run.last_seq, {run.topic: {run.id: run.values(run.public)}})
    for model in apps.get_models():
        if issubclass(model, RunRow):
            rows: QuerySet[Any] = model._default_manager.filter(run=run).order_by("seq")
            if "agent" in model.public:
                rows = rows.prefetch_related("agent")
            snapshot.rows[model.topic] = {row.id: row.values(model.public) for row in rows}
    snapshot.fold(run.events.filter(seq__gt=snapshot.last_seq).order_by("seq"))
    return snapshot
