import shlex

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from opc_site.ids import Identified
from opc_site.teams.models import Team
from opc_site.tools.tool import Effect, Risk

# Two underscores part a server's name from its tool's, and some providers want a letter first.
server_slug = RegexValidator(
    r"\A[A-Za-z][A-Za-z0-9-]*(_[A-Za-z0-9-]+)*\Z",
    _("Start with a letter, then use letters, digits, hyphens, and single underscores between them."),
)


class McpServer(Identified):
    team = models.ForeignKey(Team, models.CASCADE, related_name="mcp_servers")
    slug = models.CharField(max_length=40, validators=[server_slug])
    url = models.CharField("URL", max_length=2000, blank=True)
    command = models.JSONField(default=list, blank=True)
    # An encrypted JSON object: headers for a URL, variables for a command.
    secrets = models.TextField(blank=True, editable=False)
    secret_names = models.JSONField(default=list, blank=True, editable=False)
    trusted = models.BooleanField(default=False)
    startup_timeout_seconds = models.PositiveIntegerField(
        default=30, validators=[MinValueValidator(1), MaxValueValidator(300)]
    )
    call_timeout_seconds = models.PositiveIntegerField(
        default=120, validators=[MinValueValidator(1), MaxValueValidator(3600)]
    )
    checked_at = models.DateTimeField(null=True, editable=False)
    # Why the last check failed.
    error = models.TextField(blank=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "MCP server"
        constraints = [
            models.UniqueConstraint(fields=["team", "slug"], name="one_mcp_server_a_slug"),
        ]

    def __str__(self) -> str:
        return self.slug

    @property
    def address(self) -> str:
        return self.url or shlex.join(self.command)


class McpTool(Identified):
    """A tool as its server last listed it, and an owner's rating of it."""

    server = models.ForeignKey(McpServer, models.CASCADE, related_name="tools")
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    parameters = models.JSONField(default=dict)
    read_only = models.BooleanField(default=False)
    destructive = models.BooleanField(default=True)
    idempotent = models.BooleanField(default=False)
    open_world = models.BooleanField(default=True)
    # A rated tool that leaves the list keeps its row, so that it cannot come back with a milder rating.
    listed = models.BooleanField(default=True)
    risk = models.PositiveSmallIntegerField(choices=Risk, null=True, blank=True)
    effect = models.CharField(max_length=10, choices=Effect, blank=True)

    class Meta:
        verbose_name = "MCP tool"
        constraints = [models.UniqueConstraint(fields=["server", "name"], name="one_mcp_tool_a_name")]

    def __str__(self) -> str:
        return self.name


class SearchProvider(models.TextChoices):
    BRAVE = "brave", "Brave Search"
    TAVILY = "tavily", "Tavily"
    SEARXNG = "searxng", "SearXNG"


class WebSearch(Identified):
    team = models.OneToOneField(Team, models.CASCADE, related_name="web_search")
    provider = models.CharField(max_length=10, choices=SearchProvider)
    # Empty for the provider's own address.
    url = models.CharField("URL", max_length=2000, blank=True)
    encrypted_key = models.TextField(blank=True, editable=False)

    class Meta:
        verbose_name_plural = "web search"

    def __str__(self) -> str:
        return self.get_provider_display()
