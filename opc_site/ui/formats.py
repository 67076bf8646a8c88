"""Numbers and times as people read them."""

from datetime import datetime, timedelta
from decimal import Decimal

from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince, timeuntil
from django.utils.translation import gettext as _


def money(usd: Decimal | float | str | None) -> str:
    """Only what is really free reads as zero."""
    if usd is None or usd == "":
        return _("unknown")
    amount = float(usd)
    if 0 < amount < 0.0001:
        return "<$0.0001"
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def tokens(count: int | None) -> str:
    if not isinstance(count, int):
        return _("unknown")
    for size, suffix in [(10**9, "B"), (10**6, "M"), (10**3, "k")]:
        if count >= size - size // 20_000:
            return f"{count / size:.1f}".removesuffix(".0") + suffix
    return str(count)


def duration(length: timedelta | float | None) -> str:
    if not isinstance(length, timedelta | float | int):
        return ""
    exact = length.total_seconds() if isinstance(length, timedelta) else length
    minutes, seconds = divmod(round(exact), 60)
    if minutes >= 60:
        return _("%(hours)d h %(minutes)d min") % {"hours": minutes // 60, "minutes": minutes % 60}
    if minutes:
        return _("%(minutes)d min %(seconds)d s") % {"minutes": minutes, "seconds": seconds}
    return _("%(seconds)s s") % {"seconds": f"{exact:.1f}" if seconds < 10 else seconds}


def ago(moment: datetime | None) -> str:
    """A <time> element. The browser keeps it current, and gives the full time in its own zone."""
    if not moment:
        return ""
    now, just_now = timezone.now(), _("just now")
    if abs(now - moment) < timedelta(minutes=1):
        text = just_now
    elif moment < now:
        text = _("%(time)s ago") % {"time": timesince(moment, now, depth=1)}
    else:
        text = _("in %(time)s") % {"time": timeuntil(moment, now, depth=1)}
    return format_html('<time datetime="{}" data-relative="{}">{}</time>', moment.isoformat(), just_now, text)
