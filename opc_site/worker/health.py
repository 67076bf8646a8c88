"""What an operator wants to know first. It reads only open and recent rows, however long the history is."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Max, Min, Q

from opc_site.engine.models import (
    Call,
    CallOutcome,
    Checkpoint,
    CheckpointStatus,
    Run,
    RunStatus,
    Turn,
    TurnStatus,
)
from opc_site.ids import LAST_ID, first_id_at
from opc_site.worker.models import Shift

LISTED = 10
RECENT = timedelta(hours=1)
RECENT_CALLS = 10_000
# A free worker takes a ready turn within a second.
LONG_QUEUE = timedelta(seconds=30)


@dataclass(frozen=True)
class Failing:
    calls: int
    failures: int
    last_failure: Call
    # A later call went well.
    recovered: bool


def health(now: datetime) -> dict[str, Any]:
    open_turns = Turn.objects.filter(finished_at=None)
    running = open_turns.filter(status=TurnStatus.RUNNING)
    loads = dict(running.values_list("shift").annotate(Count("id")))
    due = Q(not_before__lte=now)
    queue = open_turns.filter(status=TurnStatus.READY).aggregate(
        due=Count("id", filter=due), later=Count("id", filter=~due), since=Min("not_before", filter=due)
    )
    age = now - queue["since"] if queue["since"] else timedelta(0)
    shifts = list(Shift.objects.order_by("started_at"))
    pending = Checkpoint.objects.filter(status=CheckpointStatus.PENDING)
    about = ("run__session", "run__team")
    failed = Run.objects.filter(status=RunStatus.FAILED, finished_at__gt=now - RECENT)
    return {
        "now": now,
        "workers": [(shift, loads.get(shift.id, 0)) for shift in shifts],
        "alive": sum(shift.expires_at > now for shift in shifts),
        "running": sum(loads.values()),
        "queue": {**queue, "age": age, "is_long": age > LONG_QUEUE},
        "failing": _failing(now),
        "waiting": pending.count(),
        "waits": pending.select_related(*about).order_by("created_at")[:LISTED],
        "slow": running.select_related("agent", *about).order_by("started_at")[:LISTED],
        "failed_count": failed.count(),
        "failed": failed.select_related("session", "team").order_by("-finished_at")[:LISTED],
    }


def _failing(now: datetime) -> list[Failing]:
    """By team and model, since each team has its own providers and keys."""
    recent = Call.objects.filter(id__range=(first_id_at(now - RECENT), LAST_ID))
    if beyond := recent.order_by("-id").values_list("id", flat=True)[RECENT_CALLS:].first():
        recent = Call.objects.filter(id__gt=beyond, id__lte=LAST_ID)
    failed = Q(outcome=CallOutcome.FAILED)
    groups = recent.values("run__team_id", "model").annotate(
        count=Count("id"),
        failures=Count("id", filter=failed),
        last_failed=Max("id", filter=failed),
        last_good=Max("id", filter=Q(outcome=CallOutcome.COMPLETED)),
    )
    worst = list(groups.filter(failures__gt=0).order_by("-failures")[:LISTED])
    calls = Call.objects.select_related("run__team").in_bulk([group["last_failed"] for group in worst])
    return [
        Failing(group["count"], group["failures"], call, (group["last_good"] or "") > call.id)
        for group in worst
        if (call := calls.get(group["last_failed"]))
    ]
