from typing import Any, ClassVar

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from opc_site import limits
from opc_site.engine.models import Run, WritePolicy
from opc_site.ids import Identified
from opc_site.teams.models import Team

USUAL_RUNS_PER_HOUR = 60


class DestinationKind(models.TextChoices):
    WEBHOOK = "webhook", _("Webhook")
    NOTIFIER = "notifier", _("Notifier")


class Destination(Identified):
    """A place to which a team's events are sent."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="destinations")
    kind = models.CharField(max_length=10, choices=DestinationKind)
    name = models.CharField(max_length=100, blank=True)
    # A webhook's. A notifier's address holds its credentials, so it is the secret.
    url = models.CharField(max_length=2000, blank=True)
    # A notifier's, such as "Slack".
    service = models.CharField(max_length=100, blank=True)
    encrypted_secret = models.TextField(editable=False)
    events = models.JSONField()
    active = models.BooleanField(default=True)
    # The address at which OPC was reached when this was saved.
    origin = models.CharField(max_length=300, blank=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name or self.url or self.service

    def link(self, path: str) -> str:
        return (settings.OPC_URL or self.origin) + path


class OfKind(models.Manager[Any]):
    def get_queryset(self) -> models.QuerySet[Any]:
        return super().get_queryset().filter(kind=self.model._meta.model_name)


class Webhook(Destination):
    objects: ClassVar[OfKind] = OfKind()

    class Meta:
        proxy = True


class Notifier(Destination):
    objects: ClassVar[OfKind] = OfKind()

    class Meta:
        proxy = True


class DeliveryStatus(models.TextChoices):
    PENDING = "pending", _("Pending")
    DELIVERED = "delivered", _("Delivered")
    FAILED = "failed", _("Failed")
    SKIPPED = "skipped", _("Skipped")


class Delivery(Identified):
    """One event on its way to one destination."""

    # With a constraint, deleting a destination could fail the commit of a turn that had just read it.
    destination = models.ForeignKey(
        Destination, models.CASCADE, related_name="deliveries", db_constraint=False, db_index=False
    )
    # Null for a test.
    run = models.ForeignKey(Run, models.CASCADE, null=True, blank=True, related_name="+", db_index=False)
    seq = models.PositiveIntegerField(default=0)
    type = models.CharField(max_length=60)
    # The id of the checkpoint that a notification asks a person to answer.
    asks = models.CharField(max_length=25, blank=True)
    body = models.TextField()
    status = models.CharField(max_length=10, choices=DeliveryStatus, default=DeliveryStatus.PENDING)
    # Rises with each claim, and so fences out a worker whose lease has run out.
    attempts = models.PositiveIntegerField(default=0)
    # Since it was queued, or sent again.
    failures = models.PositiveIntegerField(default=0)
    # The next attempt, or the end of the lease while one is being made. Null once it is settled.
    not_before = models.DateTimeField(null=True, blank=True, default=timezone.now)
    outcome = models.TextField(blank=True)
    attempted_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [
            models.UniqueConstraint(fields=["run", "destination", "seq"], name="one_delivery_an_event"),
            models.CheckConstraint(
                condition=models.Q(status="pending", not_before__isnull=False)
                | (~models.Q(status="pending") & models.Q(not_before=None)),
                name="pending_deliveries_say_when",
            ),
        ]
        indexes = [
            models.Index(fields=["destination", "id"], name="delivery_log"),
            models.Index(
                fields=["not_before"], condition=models.Q(not_before__isnull=False), name="deliveries_due"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.type} {self.id}"


class Starter(Identified):
    """A goal that starts by itself, each time in a new session."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="starters")
    name = models.CharField(max_length=100)
    goal = models.TextField(max_length=limits.STARTER_GOAL_CHARACTERS)
    # "{group}:{slug}", as on Home.
    taker = models.CharField(max_length=200)
    # Left empty, these are the taker's own.
    write_policy = models.CharField(max_length=20, choices=WritePolicy, blank=True)
    budget_usd = models.DecimalField(max_digits=13, decimal_places=6, null=True, blank=True)
    active = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Schedule(Starter):
    cron = models.CharField(max_length=200)
    # Null while it is paused.
    next_at = models.DateTimeField(null=True, editable=False, db_index=True)

    def __str__(self) -> str:
        return self.name


class Trigger(Starter):
    # Of the secret in its address.
    digest = models.CharField(max_length=64, unique=True, editable=False)
    runs_per_hour = models.PositiveIntegerField(default=USUAL_RUNS_PER_HOUR)

    def __str__(self) -> str:
        return self.name


class Firing(Identified):
    """One time that a schedule was due or a trigger was called: the run that it started, or why none."""

    starter = models.ForeignKey(Starter, models.CASCADE, related_name="firings", db_index=False)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, blank=True, related_name="+")
    # The digest of the caller's own id for the request, if it gave one.
    key = models.CharField(max_length=64, blank=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["starter", "key"], condition=~models.Q(key=""), name="one_firing_a_key"
            )
        ]
        indexes = [models.Index(fields=["starter", "id"], name="firing_log")]

    def __str__(self) -> str:
        return f"{self.starter} at {self.created_at:%Y-%m-%d %H:%M}"
