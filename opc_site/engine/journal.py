"""What each change overwrote, so that a run's rows can be wound back to any of its events.

Events carry only public fields, and a fork needs them all. The entries travel in an event that their
transaction writes anyway, so keeping them takes no statement.
"""

from collections import defaultdict
from typing import Any

import orjson

from opc_site.engine.models import Event, Recorded, Run

# The run's last event once the change was made, the row's topic, its id, and its earlier values by column.
# The entry of a deleted row has every column.
Entry = tuple[int, str, str, dict[str, Any]]


class Journal:
    def __init__(self) -> None:
        self.entries: dict[str, list[Entry]] = defaultdict(list)
        # By run: the last event of this transaction.
        self.newest: dict[str, Event] = {}

    def note(self, run: Run, row: Recorded, before: dict[str, Any]) -> None:
        self.entries[run.id].append((run.last_seq, row.topic, row.id, before))

    def close(self) -> None:
        """An entry is always in the event that it names, or in a later one."""
        for run_id, entries in self.entries.items():
            if (event := self.newest.get(run_id)) and event._state.adding:
                event.undo = entries
                continue
            stored = Event.objects.filter(run_id=run_id, seq=event.seq if event else entries[-1][0])
            for earlier in stored.values_list("undo", flat=True):
                stored.update(undo=[*(earlier or ()), *orjson.loads(orjson.dumps(entries, default=str))])
