"""The duty that fires schedules."""

import logging
from datetime import datetime
from typing import NoReturn

from django.db import InterfaceError, OperationalError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from opc_site.engine.clock import clock
from opc_site.engine.duties import Post, until
from opc_site.integrations.models import Schedule
from opc_site.integrations.starting.schedules import fire_if_due
from opc_site.prepared import first, prepared

log = logging.getLogger(__name__)

SCAN_SECONDS = 15.0


@prepared
def _soonest() -> QuerySet[Schedule, tuple[str, datetime | None]]:
    return Schedule.objects.filter(next_at__isnull=False).order_by("next_at").values_list("pk", "next_at")[:1]


async def fire_forever(post: Post) -> NoReturn:
    while True:
        post.woken.clear()
        await until(post.woken, await post.call(_fire_one))


def _fire_one() -> float:
    """Gives the seconds until it should look again. Firing one at a time lets turns commit in between."""
    schedule_id, next_at = first(_soonest()) or ("", None)
    if next_at is None:
        return SCAN_SECONDS
    if (wait := (next_at - clock.now()).total_seconds()) > 0:
        return min(wait, SCAN_SECONDS)
    try:
        fire_if_due(schedule_id)
    except (InterfaceError, OperationalError):
        raise
    except Exception:
        # Left due, it would stay first in line and keep every other schedule from firing.
        log.exception("Could not fire the schedule %s.", schedule_id)
        fire_if_due(schedule_id, fault=_("This is a fault in OPC. The server's log has the cause."))
    return 0
