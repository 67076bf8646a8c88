from decimal import Decimal

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from opc_site.ids import Identified
from opc_site.teams.models import Team


class Kind(models.TextChoices):
    OPENAI = "openai", _("OpenAI")
    ANTHROPIC = "anthropic", _("Anthropic")
    GEMINI = "gemini", _("Gemini")
    AZURE = "azure", _("Azure OpenAI")
    OLLAMA = "ollama", _("Ollama")
    COMPATIBLE = "compatible", _("OpenAI-compatible server")


class Provider(Identified):
    """A team's own account with a vendor, or its own server. Its models are named `slug:name`."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="providers")
    slug = models.SlugField(_("name"))
    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    base_url = models.CharField(_("address"), max_length=500, blank=True)
    encrypted_key = models.TextField(blank=True, editable=False)
    concurrency = models.PositiveIntegerField(
        _("calls at once"), default=64, validators=[MinValueValidator(1), MaxValueValidator(10_000)]
    )
    schema_mode = models.BooleanField(_("constrain results by JSON schema"), default=False)
    window = models.PositiveIntegerField(
        _("context window"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1024), MaxValueValidator(100_000_000)],
    )
    max_output = models.PositiveIntegerField(
        _("longest reply"),
        null=True,
        blank=True,
        validators=[MinValueValidator(16), MaxValueValidator(1_000_000)],
    )

    class Meta:
        ordering = ["slug"]
        constraints = [models.UniqueConstraint(fields=["team", "slug"], name="one_provider_per_slug")]

    def __str__(self) -> str:
        return self.slug

    @property
    def has_key(self) -> bool:
        return bool(self.encrypted_key)


NOT_NEGATIVE = [MinValueValidator(Decimal(0))]


class Price(Identified):
    """What a team pays for a model, in US dollars per million tokens. It wins over the price list."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="prices")
    model = models.CharField(_("model"), max_length=200)
    input_usd = models.DecimalField(_("input"), max_digits=12, decimal_places=6, validators=NOT_NEGATIVE)
    output_usd = models.DecimalField(_("output"), max_digits=12, decimal_places=6, validators=NOT_NEGATIVE)
    cached_usd = models.DecimalField(
        _("cached input"), max_digits=12, decimal_places=6, null=True, blank=True, validators=NOT_NEGATIVE
    )
    cache_write_usd = models.DecimalField(
        _("cache write"), max_digits=12, decimal_places=6, null=True, blank=True, validators=NOT_NEGATIVE
    )

    class Meta:
        ordering = ["model"]
        constraints = [models.UniqueConstraint(fields=["team", "model"], name="one_price_per_model")]

    def __str__(self) -> str:
        return self.model
