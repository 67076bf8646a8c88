"""One transaction over one or more runs: its locks, its held-back writes, and what must follow it."""

from collections.abc import Collection
from contextvars import ContextVar

from django.db.models import QuerySet

from opc_site.engine import bus, sql
from opc_site.engine.clock import clock
from opc_site.engine.journal import Journal
from opc_site.engine.models import Event, Run, TeamBudget, Turn, TurnStatus
from opc_site.engine.subscribers import has_subscribers
from opc_site.engine.writes import Writes
from opc_site.prepared import prepared

current: ContextVar["Batch"] = ContextVar("batch")


@prepared
def _lock_runs(ids: Collection[str]) -> QuerySet[Run, tuple[str, int, bool]]:
    """On SQLite this only reads: the immediate transaction already holds the only lock there is."""
    runs = Run.objects.select_for_update(no_key=True).filter(id__in=ids)
    return runs.order_by("id").values_list("id", "revision", has_subscribers())


@prepared
def _runs(ids: Collection[str]) -> QuerySet[Run]:
    return Run.objects.select_related("session").filter(id__in=ids)


@prepared
def _lock_budgets(team_ids: Collection[str]) -> QuerySet[TeamBudget]:
    return TeamBudget.objects.select_for_update(no_key=True).filter(team_id__in=team_ids).order_by("pk")


class Batch:
    """Locks are taken in one order everywhere: a session, runs, team budgets, providers."""

    def __init__(self, *, known: dict[str, Run] | None = None, providers: Collection[str] = ()) -> None:
        # Runs from earlier transactions. One is used again if its stored revision is still the same.
        self.known = {} if known is None else known
        self.providers = providers
        self.now = clock.now()
        self.writes = Writes()
        self.journal = Journal()
        self.runs: dict[str, Run] = {}
        self.budgets: dict[str, TeamBudget] = {}
        self.in_flight: dict[str, int] | None = None
        # Each changed run's last event from before this batch.
        self.changed: dict[str, int] = {}
        self.to_advance: dict[str, Run] = {}
        self.ready: list[Turn] = []
        self.interrupted: set[str] = set()
        self.inbox_changed: set[str] = set()
        self.events: list[Event] = []
        # The teams that had no subscriber to their events when a run or a session of theirs was locked.
        self.unheard: set[str] = set()

    def lock(self, run_ids: Collection[str]) -> None:
        if not (wanted := {run_id for run_id in run_ids if run_id not in self.runs}):
            return
        found = _lock_runs(wanted)
        revisions = {run_id: revision for run_id, revision, _heard in found}
        stale = [
            run_id
            for run_id, revision in revisions.items()
            if run_id not in self.known or self.known[run_id].revision != revision
        ]
        if stale:
            self.known.update({run.id: run for run in _runs(stale)})
        self.runs.update({run_id: self.known[run_id] for run_id in revisions})
        self.unheard.update(self.runs[run_id].team_id for run_id, _revision, heard in found if not heard)

    def run(self, run_id: str) -> Run:
        self.lock([run_id])
        if run_id not in self.runs:
            raise Run.DoesNotExist(run_id)
        return self.runs[run_id]

    def touch(self, run: Run) -> None:
        if run.id not in self.changed:
            self.changed[run.id] = run.last_seq
            run.revision += 1
            self.writes.update(run, ["revision", "last_seq"])

    def budget(self, team_id: str) -> TeamBudget:
        if team_id not in self.budgets:
            teams = {team_id, *(run.team_id for run in self.runs.values())} - self.budgets.keys()
            self.budgets.update({budget.team_id: budget for budget in _lock_budgets(teams)})
        return self.budgets[team_id]

    def calls_in_flight(self) -> dict[str, int]:
        """By provider, over all workers. Whoever starts or ends a call afterwards keeps it right."""
        if self.in_flight is None:
            self.in_flight = sql.lock_providers(self.providers)
        return self.in_flight

    def finish(self) -> None:
        """Sends what is held back, and tells the other processes."""
        ready = {turn.run_id for turn in self.ready if turn.status == TurnStatus.READY}
        work = bus.announcements(
            bus.WORK,
            (
                {"run": run_id, "interrupts": run_id in self.interrupted}
                for run_id in ready | self.interrupted
            ),
        )
        live = bus.announcements(
            bus.LIVE,
            (
                {
                    "run": run.id,
                    "session": run.session_id,
                    "team": run.team_id,
                    "seq": run.last_seq,
                    "inbox": run.id in self.inbox_changed,
                }
                for run in self.runs.values()
                if run.last_seq > self.changed.get(run.id, run.last_seq)
            ),
        )
        self.writes.flush(then=work + live)
