"""Calls added up by day. They outlast the calls, so deleting a session does not rewrite what was spent."""

from django.db import models

from opc_site.agents.models import Agent
from opc_site.engine.models.budgets import ZERO
from opc_site.engine.models.sessions import Session
from opc_site.teams.models import Team


class Tally(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="+", db_index=False)
    # In UTC.
    day = models.DateField()
    calls = models.PositiveBigIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cached_tokens = models.PositiveBigIntegerField(default=0)
    # Of the calls that had a price.
    known_cost_usd = models.DecimalField(max_digits=18, decimal_places=9, default=ZERO)
    unpriced_calls = models.PositiveBigIntegerField(default=0)
    estimated_calls = models.PositiveBigIntegerField(default=0)

    class Meta:
        abstract = True


class AgentTally(Tally):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    model = models.CharField(max_length=300)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["team", "day", "agent", "model"], name="one_agent_tally_a_day")
        ]

    def __str__(self) -> str:
        return f"{self.agent} with {self.model} on {self.day}"


class SessionTally(Tally):
    session = models.ForeignKey(Session, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["team", "day", "session"], name="one_session_tally_a_day")
        ]

    def __str__(self) -> str:
        return f"{self.session} on {self.day}"


class TallyMark(models.Model):
    """The one row that says how far the tallies go. Whoever changes them holds its lock."""

    # Every call with an id up to this one is in them.
    last_call = models.CharField(max_length=25, blank=True)
    revision = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return self.last_call
