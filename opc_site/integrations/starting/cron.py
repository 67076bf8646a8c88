"""Cron lines, read on the clock of a time zone."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

NAMED = {"@hourly", "@daily", "@weekly", "@monthly", "@yearly"}
# croniter would draw these afresh each time that it read the line.
RANDOM = re.compile(r"\br\b", re.IGNORECASE)


def check_line(line: str, time_zone: str, now: datetime) -> None:
    from croniter import CroniterBadDateError, CroniterError

    malformed = _("Write five fields: minute, hour, day, month and weekday, such as 0 9 * * mon-fri.")
    if line not in NAMED and (len(line.split()) != 5 or RANDOM.search(line)):
        raise ValidationError({"cron": malformed})
    try:
        next_time(line, time_zone, now)
    except CroniterBadDateError:
        raise ValidationError({"cron": _("No date matches this line.")}) from None
    except (CroniterError, ValueError):
        raise ValidationError({"cron": malformed}) from None


def next_time(line: str, time_zone: str, after: datetime) -> datetime:
    """When clocks go back, a line with set hours fires only the first time that they show its time."""
    from croniter import croniter

    zone = ZoneInfo(time_zone)
    times = croniter(line, after.astimezone(zone))
    while True:
        moment = times.get_next(datetime).astimezone(UTC)
        if not moment.astimezone(zone).fold or times.expanded[1] == ["*"]:
            return moment


def upcoming(line: str, time_zone: str, first: datetime, count: int) -> list[datetime]:
    times = [first]
    while len(times) < count:
        times.append(next_time(line, time_zone, times[-1]))
    return times
