import shlex

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from opc_site.ids import Identified
from opc_site.teams.models import Team

NATIVE = "native"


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
    runner = models.CharField(max_length=100, default=NATIVE)
    tools = models.JSONField(default=list, blank=True)
    # Kept by the skill services, so that the turns of an agent with none make no query for them.
    has_skills = models.BooleanField(default=False, editable=False)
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


class Skill(Identified):
    """Instructions for one kind of task, which an agent reads only when it needs them."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="skills", db_index=False)
    name = models.SlugField(max_length=100, allow_unicode=True, db_index=False)
    description = models.CharField(max_length=4000, blank=True)
    instructions = models.TextField()
    agents = models.ManyToManyField(Agent, related_name="skills", blank=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="one_skill_a_name")]

    def __str__(self) -> str:
        return self.name


class Program(Identified):
    """An external agent that an operator has registered. Any team's agent can have it as its runner."""

    slug = models.SlugField(
        max_length=100,
        unique=True,
        help_text=_("An agent's runner. Use claude-code, codex or opencode to say where that program is."),
    )
    name = models.CharField(max_length=200)
    command = models.CharField(
        max_length=2000,
        help_text=_(
            "It must speak the Agent Client Protocol on its standard input and output. No shell reads it."
        ),
    )
    mode = models.CharField(
        max_length=100,
        blank=True,
        help_text=_("The session mode in which it asks before it acts, if it has modes."),
    )

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.slug == NATIVE:
            raise ValidationError({"slug": _("This is the name of OPC's own loop. Choose another.")})
        try:
            shlex.split(self.command)
        except ValueError:
            raise ValidationError({"command": _("A quotation mark is not closed.")}) from None
