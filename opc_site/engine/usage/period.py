from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from opc_site import limits

USUAL_DAYS = 30
EARLIEST, LATEST = date(2000, 1, 1), date(2100, 1, 1)


@dataclass(frozen=True)
class Period:
    """Whole days in UTC, with both ends included."""

    start: date
    end: date

    @classmethod
    def ending(cls, end: date, days: int) -> "Period":
        return cls(end - timedelta(days - 1), end)

    @property
    def days(self) -> list[date]:
        return [self.start + timedelta(n) for n in range((self.end - self.start).days + 1)]

    @property
    def moments(self) -> tuple[datetime, datetime]:
        return datetime.combine(self.start, time.min, UTC), datetime.combine(self.end, time.max, UTC)


class Day(forms.DateField):
    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
    default_error_messages = {"invalid": _("Give a date from 2000 to 2099, as YYYY-MM-DD.")}

    def validate(self, value: date | None) -> None:
        if value and not EARLIEST <= value < LATEST:
            raise forms.ValidationError(self.error_messages["invalid"])


class PeriodForm(forms.Form):
    start = Day(label=_("From"), required=False)
    end = Day(label=_("To"), required=False)

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        end = self.cleaned_data["end"] or timezone.now().date()
        start = self.cleaned_data["start"] or Period.ending(end, USUAL_DAYS).start
        if start > end:
            self.add_error("start", _("The period must not start after it ends."))
        elif (end - start).days >= limits.USAGE_DAYS:
            self.add_error("start", _("A period can be %d days at most.") % limits.USAGE_DAYS)
        self.period = Period(start, end)
        return self.cleaned_data
