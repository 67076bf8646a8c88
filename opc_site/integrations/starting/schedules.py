"""Every write to schedules."""

from datetime import datetime
from typing import Any, Unpack

from django.db import transaction
from django.utils.translation import gettext as _

from opc_site.engine.clock import clock
from opc_site.engine.duties import wake_duty
from opc_site.engine.models import RunStatus
from opc_site.errors import Conflict
from opc_site.integrations.models import Firing, Schedule
from opc_site.integrations.starting.cron import check_line, next_time
from opc_site.integrations.starting.starters import Changes, apply_changes, record, start
from opc_site.teams.models import Team

DUTY = "schedules"
WORKING = (RunStatus.QUEUED, RunStatus.RUNNING)


def prepare_schedule(*, schedule: Schedule, cron: str | None = None, **changes: Unpack[Changes]) -> None:
    if cron is not None:
        schedule.cron = " ".join(cron.lower().split())
    apply_changes(schedule, changes)
    check_line(schedule.cron, schedule.team.time_zone, clock.now())


@transaction.atomic
def save_schedule(*, schedule: Schedule) -> None:
    """A time that is due stays due, unless the line has changed."""
    stored = _locked(schedule.pk)
    same = stored and stored.cron == schedule.cron and stored.active == schedule.active
    schedule.next_at = stored.next_at if stored and same else _next(schedule)
    schedule.save()
    wake_duty(DUTY)


def follow_time_zone(*, team: Team, **_signal: Any) -> None:
    for schedule in Schedule.objects.filter(team=team, active=True).select_related("team"):
        Schedule.objects.filter(pk=schedule.pk, next_at__isnull=False).update(next_at=_next(schedule))
    wake_duty(DUTY)


@transaction.atomic
def run_now(*, schedule: Schedule) -> Firing:
    """Starts its goal, paused or not. Its times stay as they are."""
    if not (locked := _locked(schedule.pk)):
        raise Conflict(_("This schedule has been deleted."))
    if _still_working(locked):
        raise Conflict(_("Its last run is still working."))
    if (firing := start(locked, text=locked.goal)).error:
        raise Conflict(firing.error)
    return firing


@transaction.atomic
def fire_if_due(schedule_id: str, *, fault: str = "") -> None:
    """The next time is counted from now, so however many were missed, there is one run.

    With `fault`, that is recorded in the run's place.
    """
    schedule = _locked(schedule_id)
    if not (schedule and schedule.next_at and schedule.next_at <= clock.now()):
        return
    Schedule.objects.filter(pk=schedule.pk).update(next_at=_next(schedule))
    if fault:
        record(schedule, error=fault)
    elif _still_working(schedule):
        record(schedule, error="Skipped, because its last run was still working.")
    else:
        start(schedule, text=schedule.goal)


def _locked(schedule_id: str) -> Schedule | None:
    return Schedule.objects.select_for_update(no_key=True).filter(pk=schedule_id).first()


def _next(schedule: Schedule) -> datetime | None:
    return next_time(schedule.cron, schedule.team.time_zone, clock.now()) if schedule.active else None


def _still_working(schedule: Schedule) -> bool:
    started = schedule.firings.filter(error="").order_by("-id")
    return started.values_list("run__status", flat=True).first() in WORKING
