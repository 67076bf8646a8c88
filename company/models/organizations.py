from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from opc_site.agents.models import Agent
from opc_site.engine.models import Session
from opc_site.ids import Identified
from opc_site.teams.models import Team


class Chart(Identified):
    """One version of an organization. It never changes, so a run keeps the one that it started with."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    max_reworks = models.PositiveSmallIntegerField()
    ask_when_unverified = models.BooleanField(
        help_text=_("Ask a person, where an item would otherwise be closed as unverified.")
    )

    def __str__(self) -> str:
        return f"Chart {self.id}"


class Role(models.Model):
    chart = models.ForeignKey(Chart, models.CASCADE, related_name="roles", db_index=False)
    slug = models.SlugField(max_length=100, db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="roles")
    # The slug of its manager. The one role with none is the final decider.
    reports_to = models.SlugField(max_length=100, blank=True, db_index=False)
    title = models.CharField(max_length=200)
    responsibility = models.TextField(blank=True)
    max_parallel = models.PositiveIntegerField(null=True, blank=True)
    # The slugs of roles, beside its direct reports, that it may delegate to.
    may_delegate_to = models.JSONField(default=list, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["chart", "slug"], name="one_role_a_slug")]

    def __str__(self) -> str:
        return self.title


class Organization(Identified):
    team = models.ForeignKey(Team, models.CASCADE, related_name="organizations")
    slug = models.SlugField(max_length=100, db_index=False)
    name = models.CharField(max_length=200)
    description = models.CharField(max_length=500, blank=True)
    chart = models.OneToOneField(Chart, models.CASCADE, related_name="organization")
    # A deleted organization keeps its row, so that its sessions keep their history.
    deleted = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["team", "slug"], condition=models.Q(deleted=False), name="one_organization_a_slug"
            )
        ]

    def __str__(self) -> str:
        return self.name


class Engagement(models.Model):
    """The organization that a session's goals go to."""

    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="engagement")
    # With none, the recruiter proposes one.
    organization = models.ForeignKey(
        Organization, models.CASCADE, null=True, blank=True, related_name="engagements"
    )
    distil = models.BooleanField(default=True)

    def __str__(self) -> str:
        return str(self.organization)
