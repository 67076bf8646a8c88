from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from opc_site.agents.models import Agent
from opc_site.engine.models import Run
from opc_site.ids import Identified
from opc_site.teams.models import Team


class Origin(models.TextChoices):
    FEEDBACK = "feedback", _("The owner's feedback")
    DISTILLED = "distilled", _("Distilled by an agent")
    WRITTEN = "written", _("Written by a person")


class Lesson(Identified):
    team = models.ForeignKey(Team, models.CASCADE, related_name="lessons")
    text = models.TextField()
    agents = models.ManyToManyField(Agent, related_name="lessons", blank=True)
    playbook = models.BooleanField(
        default=False, help_text=_("Every agent of the team is told it, new ones included.")
    )
    origin = models.CharField(max_length=10, choices=Origin)
    # The text without case, spacing or punctuation, hashed: a lesson that is learned again has the same.
    digest = models.CharField(max_length=32, editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["team", "digest"], name="lessons_by_digest")]

    def __str__(self) -> str:
        return self.text[:80]


class Evidence(models.Model):
    """What was said in one run that a lesson rests on."""

    lesson = models.ForeignKey(Lesson, models.CASCADE, related_name="evidence")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, blank=True, related_name="+")
    quote = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "evidence"

    def __str__(self) -> str:
        return self.quote[:80]
