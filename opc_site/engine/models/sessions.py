from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from opc_site.agents.models import Agent
from opc_site.ids import Identified
from opc_site.teams.models import Team, User


class WritePolicy(models.TextChoices):
    READ_ONLY = "read_only", _("Read only")
    CONFIRM_HIGH_RISK = "confirm_high_risk", _("Ask before high-risk actions")
    CONFIRM_ALL = "confirm_all", _("Ask before every write")
    AUTO = "auto", _("Never ask")


class Session(Identified):
    team = models.ForeignKey(Team, models.CASCADE, related_name="sessions", db_index=False)
    mode = models.CharField(max_length=20)
    title = models.CharField(max_length=200, blank=True)
    write_policy = models.CharField(max_length=20, choices=WritePolicy)
    # What each new run starts with.
    budget_tokens = models.PositiveBigIntegerField()
    budget_usd = models.DecimalField(max_digits=18, decimal_places=9)
    max_calls = models.PositiveIntegerField(help_text=_("Model calls in one turn."))
    # A fork's models in the place of the agents' own: by agent id, and under "" for all the others.
    model_overrides = models.JSONField(default=dict, blank=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    # When a person last wrote to it.
    active_at = models.DateTimeField(default=timezone.now)
    archived_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["team", "-active_at", "archived_at"], name="recent_sessions")]

    def __str__(self) -> str:
        return self.title or str(_("New session"))

    def model_for(self, agent: Agent) -> str:
        return self.model_overrides.get(agent.id) or self.model_overrides.get("") or agent.model


class SavedSettings(Identified):
    """A session's settings under a name, such as a saved roundtable."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="saved_settings", db_index=False)
    slug = models.SlugField(max_length=100, db_index=False)
    name = models.CharField(max_length=200)
    description = models.CharField(max_length=500, blank=True)
    mode = models.CharField(max_length=20)
    # Only the mode can read these.
    settings = models.JSONField()
    is_default = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "saved settings"
        constraints = [
            models.UniqueConstraint(fields=["team", "slug"], name="one_saved_setting_a_slug"),
            models.UniqueConstraint(
                fields=["team"], condition=models.Q(is_default=True), name="one_default_setting"
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Thread(Identified):
    """The history that turns go on from."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="threads")

    def __str__(self) -> str:
        return f"Thread {self.id}"
