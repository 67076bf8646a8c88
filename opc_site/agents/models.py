from django.db import models
from django.utils.translation import gettext_lazy as _

from opc_site.ids import Identified
from opc_site.teams.models import Team


class Effort(models.TextChoices):
    LOW = "low", _("Low")
    MEDIUM = "medium", _("Medium")
    HIGH = "high", _("High")


class Agent(Identified):
    team = models.ForeignKey(Team, models.CASCADE, related_name="agents")
    slug = models.SlugField(max_length=100)
    name = models.CharField(max_length=200)
    description = models.CharField(
        max_length=500, blank=True, help_text=_("One line on what it is good at. Managers choose by it.")
    )
    instructions = models.TextField()
    model = models.CharField(max_length=200, blank=True)
    fallback_model = models.CharField(max_length=200, blank=True)
    reasoning_effort = models.CharField(max_length=10, choices=Effort, blank=True)
    tools = models.JSONField(default=list, blank=True)
    # A deleted agent keeps its row, so that its past work keeps its author.
    deleted = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["team", "slug"], condition=models.Q(deleted=False), name="one_agent_a_slug"
            )
        ]

    def __str__(self) -> str:
        return self.name
