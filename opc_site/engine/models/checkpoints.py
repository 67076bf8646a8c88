from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from opc_site.engine.models.actions import Action
from opc_site.engine.models.runs import RunRow
from opc_site.engine.models.turns import Turn
from opc_site.teams.models import User
from opc_site.wording import translated


class CheckpointStatus(models.TextChoices):
    PENDING = "pending", _("Pending")
    RESOLVED = "resolved", _("Resolved")
    CANCELLED = "cancelled", _("Cancelled")


class Checkpoint(RunRow):
    topic = "checkpoint"
    public = ("kind", "subject", "status", "reason", "prompt", "action", "decision", "text")

    kind = models.CharField(max_length=30)
    # The id of what it is about: an action, a discussion, or the run itself.
    subject = models.CharField(max_length=25)
    status = models.CharField(max_length=10, choices=CheckpointStatus, default=CheckpointStatus.PENDING)
    # A short code for programs, and the sentence for people.
    reason = models.CharField(max_length=40)
    prompt = models.TextField()
    # Where the runtime wrote the prompt: the gist of it, in a form that can be translated.
    wording = models.JSONField(default=list, blank=True, editable=False)
    # An operator wrote the prompt, so no page may shorten it as it would the usual one.
    reworded = models.BooleanField(default=False)
    # What the mode records for readers of the checkpoint. Nothing is resumed from it.
    details = models.JSONField(default=dict, blank=True)
    # The turn that goes on once it is closed.
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, blank=True, related_name="checkpoints")
    action = models.ForeignKey(Action, models.CASCADE, null=True, blank=True, related_name="checkpoints")

    decision = models.CharField(max_length=20, blank=True)
    text = models.TextField(blank=True)
    answered_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        default_related_name = "checkpoints"
        constraints = [
            models.UniqueConstraint(
                fields=["subject", "kind"], condition=models.Q(closed_at=None), name="one_pending_checkpoint"
            )
        ]
        indexes = [models.Index(fields=["status"], name="checkpoints_by_status")]

    def __str__(self) -> str:
        return f"{self.kind}: {self.prompt[:80]}"

    @property
    def words(self) -> str:
        """What a page says, in its reader's language."""
        return translated(self.wording) if self.wording and not self.reworded else self.prompt
