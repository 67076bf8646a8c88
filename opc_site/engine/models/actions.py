from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from opc_site.agents.models import Agent
from opc_site.engine.models.runs import Run, RunRow
from opc_site.engine.models.sessions import Session
from opc_site.engine.models.turns import Turn
from opc_site.ids import Identified
from opc_site.teams.models import User
from opc_site.tools.tool import Effect, Risk


class ActionStatus(models.TextChoices):
    PROPOSED = "proposed", _("Proposed")
    AWAITING_APPROVAL = "awaiting_approval", _("Awaiting approval")
    RUNNING = "running", _("Running")
    EXECUTED = "executed", _("Executed")
    FAILED = "failed", _("Failed")
    REFUSED = "refused", _("Refused")
    UNKNOWN = "unknown", _("Unknown")


class Action(RunRow):
    """A line of the ledger. Only the runtime sets its status."""

    topic = "action"
    public = ("turn", "agent", "tool", "arguments", "description", "status", "approved")

    # The turn that carries it out. A proposal has none until then.
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, blank=True, related_name="actions")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="actions", db_index=False)
    subject = models.CharField(max_length=25)
    # Empty unless a model called the tool, and waits for its result.
    call_id = models.TextField(blank=True)
    tool = models.TextField(blank=True)
    arguments = models.JSONField(default=dict, blank=True)
    # A proposal's own words.
    description = models.TextField(blank=True)
    status = models.CharField(max_length=20, choices=ActionStatus, default=ActionStatus.PROPOSED)

    # It waits for a person whatever the tool's risk.
    must_ask = models.BooleanField(default=False)
    approved = models.BooleanField(default=False)
    # How the gate rated it.
    effect = models.CharField(max_length=10, choices=Effect, blank=True)
    risk = models.PositiveSmallIntegerField(choices=Risk, null=True, blank=True)
    repeatable = models.BooleanField(default=False)

    result = models.TextField(blank=True)
    manifest = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        default_related_name = "actions"
        indexes = [
            models.Index(fields=["subject"], name="actions_by_subject"),
            models.Index(fields=["run", "status", "seq"], name="actions_by_status"),
        ]

    def __str__(self) -> str:
        return self.tool or self.description[:80]


class Allowance(Identified):
    """A person's "always allow" for one tool in one session."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="allowances", db_index=False)
    tool = models.CharField(max_length=200)
    # The highest risk that a person saw when allowing it. One tool can have several, as the shell does.
    risk = models.PositiveSmallIntegerField(choices=Risk, default=Risk.R0)
    granted_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "tool"], name="one_allowance_a_tool")]

    def __str__(self) -> str:
        return self.tool


class FileVersion(Identified):
    """One write to a workspace file, by an action or by a person's upload."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="file_versions", db_index=False)
    path = models.TextField()
    # Content hashes in the workspace's store. Empty where the file did not, or no longer does, exist.
    before = models.CharField(max_length=64, blank=True)
    after = models.CharField(max_length=64, blank=True)
    size = models.PositiveBigIntegerField()
    manifest = models.CharField(max_length=64)
    run = models.ForeignKey(Run, models.CASCADE, null=True, blank=True, related_name="file_versions")
    action = models.ForeignKey(Action, models.CASCADE, null=True, blank=True, related_name="file_versions")
    uploaded_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["session", "id"], name="versions_in_order")]

    def __str__(self) -> str:
        return self.path
