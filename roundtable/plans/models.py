import json

from django.db import models
from django.utils.translation import gettext_lazy as _

from opc_site.engine.models import Action, RunRow, Turn
from opc_site.teams.models import Team
from opc_site.text import visible
from roundtable.models import Discussion


class Plan(RunRow):
    topic = "plan"
    public = ("label", "summary", "provider", "revision")

    discussion = models.ForeignKey(Discussion, models.CASCADE, related_name="+")
    label = models.TextField()
    summary = models.TextField(blank=True)
    # The slug of the MCP server that made it.
    provider = models.CharField(max_length=40)
    revision = models.PositiveIntegerField(default=1)
    concurrency = models.PositiveSmallIntegerField()

    class Meta:
        default_related_name = "plans"
        constraints = [models.UniqueConstraint(fields=["run"], name="one_plan_a_run")]

    def __str__(self) -> str:
        return self.label[:80]

    def awaiting(self) -> models.QuerySet["Task"]:
        waiting = self.tasks.filter(status=TaskStatus.AWAITING_APPROVAL)
        return waiting.select_related("group").order_by(models.F("group__seq").asc(nulls_last=True), "seq")


class Group(RunRow):
    topic = "task_group"
    public = ("key", "label")

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="groups")
    key = models.TextField()
    label = models.TextField(blank=True)
    concurrency = models.PositiveSmallIntegerField()
    # How many of its tasks have not succeeded.
    left = models.PositiveIntegerField()

    class Meta:
        default_related_name = "task_groups"
        verbose_name = _("task group")

    def __str__(self) -> str:
        return (self.label or self.key)[:80]


class TaskStatus(models.TextChoices):
    PENDING = "pending", _("Pending")
    AWAITING_APPROVAL = "awaiting_approval", _("Awaiting approval")
    RUNNING = "running", _("Running")
    SUCCEEDED = "succeeded", _("Succeeded")
    FAILED = "failed", _("Failed")
    SKIPPED = "skipped", _("Skipped")
    CANCELLED = "cancelled", _("Cancelled")


UNSTARTED = (TaskStatus.PENDING, TaskStatus.AWAITING_APPROVAL)
UNSETTLED = (*UNSTARTED, TaskStatus.RUNNING)
NOT_DONE = (TaskStatus.FAILED, TaskStatus.SKIPPED, TaskStatus.CANCELLED)


class Task(RunRow):
    topic = "task"
    public = ("key", "label", "group", "status", "job_id", "percent", "attempts", "waits_for", "error")

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="tasks", db_index=False)
    # The plan's revision that brought it.
    revision = models.PositiveIntegerField()
    key = models.TextField()
    label = models.TextField()
    provider = models.CharField(max_length=40)
    capability = models.TextField()
    operation = models.TextField()
    arguments = models.JSONField(default=dict, blank=True)
    # It goes back as it came, and a provider may tell null from empty.
    idempotency_key = models.TextField(null=True, blank=True)  # noqa: DJ001
    locks = models.JSONField(default=list, blank=True)
    mutates = models.BooleanField()
    max_attempts = models.PositiveSmallIntegerField()
    retryable_errors = models.JSONField(default=list, blank=True)
    weight = models.FloatField()

    group = models.ForeignKey(Group, models.SET_NULL, null=True, blank=True, related_name="tasks")
    after_group = models.ForeignKey(Group, models.SET_NULL, null=True, blank=True, related_name="dependants")
    # No other task of the plan runs beside it.
    alone = models.BooleanField()
    # Its place in the queue, by priority.
    rank = models.PositiveIntegerField()
    # How many of the tasks and groups that it depends on have not succeeded.
    unmet = models.PositiveIntegerField()

    status = models.CharField(max_length=17, choices=TaskStatus)
    needs_approval = models.BooleanField()
    approved = models.BooleanField(default=False)
    # Set while a turn has it in hand, which begins with waiting for its locks.
    turn = models.ForeignKey(Turn, models.SET_NULL, null=True, blank=True, related_name="+")
    waits_for = models.TextField(blank=True)
    # The open attempt's line in the ledger. While it is set a job may be live, and the locks are held.
    action = models.ForeignKey(Action, models.SET_NULL, null=True, blank=True, related_name="+")
    attempts = models.PositiveSmallIntegerField(default=0)
    job_id = models.TextField(blank=True)
    deadline = models.DateTimeField(null=True, blank=True)
    percent = models.PositiveSmallIntegerField(default=0)
    result = models.JSONField(default=dict, blank=True)
    error = models.TextField(blank=True)
    # Its failure was the run's, so a retry of the run takes it up again.
    interrupted_run = models.BooleanField(default=False)

    class Meta:
        default_related_name = "tasks"
        constraints = [models.UniqueConstraint(fields=["plan", "revision", "key"], name="one_task_a_key")]
        indexes = [
            models.Index(fields=["plan", "status", "unmet", "rank"], name="tasks_in_line"),
            models.Index(fields=["plan"], condition=models.Q(turn__isnull=False), name="tasks_in_hand"),
            models.Index(fields=["provider"], condition=models.Q(action__isnull=False), name="open_attempts"),
        ]

    def __str__(self) -> str:
        return self.label[:80]

    @property
    def call(self) -> str:
        """What its provider is asked to do, on one line, with nothing in it unseen."""
        return visible(f"{self.capability} {self.operation} {json.dumps(self.arguments, ensure_ascii=False)}")


class Dependency(models.Model):
    task = models.ForeignKey(Task, models.CASCADE, related_name="needs")
    on = models.ForeignKey(Task, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"{self.task_id} on {self.on_id}"


def detailed_tasks() -> models.QuerySet[Task]:
    """With their groups, and the keys of the tasks that they depend on."""
    needs = Dependency.objects.select_related("on").only("task", "on__key").order_by("id")
    return Task.objects.select_related("group", "after_group").prefetch_related(
        models.Prefetch("needs", needs)
    )


class Lock(models.Model):
    """A name that one task of a team holds, whatever its run or its worker."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+", db_index=False)
    name = models.TextField()
    task = models.ForeignKey(Task, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="one_holder_a_lock")]

    def __str__(self) -> str:
        return self.name
