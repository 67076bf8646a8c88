from functools import cache
from zoneinfo import available_timezones

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _


@cache
def time_zones() -> list[str]:
    # A system's own folder also lists these two, which name no place.
    return sorted(available_timezones() - {"localtime", "Factory"})


def check_time_zone(name: str) -> None:
    if name != "UTC" and name not in time_zones():
        raise ValidationError(_("Name a time zone of the tz database, such as Europe/Paris."))
