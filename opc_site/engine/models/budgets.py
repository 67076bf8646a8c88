from datetime import date
from decimal import Decimal

from django.db import models
from django.utils import timezone

from opc_site.teams.models import Team

ZERO = Decimal(0)


def this_month() -> date:
    return timezone.now().date().replace(day=1)


class Budget(models.Model):
    """Limits, what has been counted against them, and what calls in flight may still add."""

    budget_tokens = models.PositiveBigIntegerField(null=True, blank=True)
    budget_usd = models.DecimalField(max_digits=18, decimal_places=9, null=True, blank=True)
    spent_tokens = models.PositiveBigIntegerField(default=0)
    spent_usd = models.DecimalField(max_digits=18, decimal_places=9, default=ZERO)
    reserved_tokens = models.PositiveBigIntegerField(default=0)
    reserved_usd = models.DecimalField(max_digits=18, decimal_places=9, default=ZERO)

    class Meta:
        abstract = True


class TeamBudget(Budget):
    team = models.OneToOneField(Team, models.CASCADE, primary_key=True, related_name="budget")
    # The month, in UTC, that the spent figures belong to. The first call of a new month resets them.
    month = models.DateField(default=this_month)

    def __str__(self) -> str:
        return f"Monthly budget of {self.team}"
