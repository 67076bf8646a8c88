import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import opc_site.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("teams", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="McpServer",
            fields=[
                (
                    "id",
                    opc_site.ids.IdField(
                        default=opc_site.ids.new_id,
                        editable=False,
                        max_length=25,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "slug",
                    models.CharField(
                        max_length=40,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z][A-Za-z0-9-]*(_[A-Za-z0-9-]+)*\\Z",
                                "Start with a letter, then use letters, digits, hyphens, and single underscores between them.",
                            )
                        ],
                    ),
                ),
                ("url", models.CharField(blank=True, max_length=2000, verbose_name="URL")),
                ("command", models.JSONField(blank=True, default=list)),
                ("secrets", models.TextField(blank=True, editable=False)),
                ("secret_names", models.JSONField(blank=True, default=list, editable=False)),
                ("trusted", models.BooleanField(default=False)),
                (
                    "startup_timeout_seconds",
                    models.PositiveIntegerField(
                        default=30,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(300),
                        ],
                    ),
                ),
                (
                    "call_timeout_seconds",
                    models.PositiveIntegerField(
                        default=120,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                    ),
                ),
                ("checked_at", models.DateTimeField(editable=False, null=True)),
                ("error", models.TextField(blank=True, editable=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mcp_servers",
                        to="teams.team",
                    ),
                ),
            ],
            options={
                "verbose_name": "MCP server",
            },
        ),
        migrations.CreateModel(
            name="McpTool",
            fields=[
                (
                    "id",
                    opc_site.ids.IdField(
                        default=opc_site.ids.new_id,
                        editable=False,
                        max_length=25,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True)),
                ("parameters", models.JSONField(default=dict)),
                ("read_only", models.BooleanField(default=False)),
                ("destructive", models.BooleanField(default=True)),
                ("idempotent", models.BooleanField(default=False)),
                ("open_world", models.BooleanField(default=True)),
                ("listed", models.BooleanField(default=True)),
                (
                    "risk",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        choices=[
                            (0, "R0: only reads"),
                            (1, "R1: can be undone"),
                            (2, "R2: contained"),
                            (3, "R3: may do lasting harm"),
                        ],
                        null=True,
                    ),
                ),
                (
                    "effect",
                    models.CharField(
                        blank=True,
                        choices=[("read", "Reads"), ("write", "Writes"), ("external", "Reaches outside")],
                        max_length=10,
                    ),
                ),
                (
                    "server",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tools",
                        to="tools.mcpserver",
                    ),
                ),
            ],
            options={
                "verbose_name": "MCP tool",
            },
        ),
        migrations.CreateModel(
            name="WebSearch",
            fields=[
                (
                    "id",
                    opc_site.ids.IdField(
                        default=opc_site.ids.new_id,
                        editable=False,
                        max_length=25,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "provider",
                    models.CharField(
                        choices=[("brave", "Brave Search"), ("tavily", "Tavily"), ("searxng", "SearXNG")],
                        max_length=10,
                    ),
                ),
                ("url", models.CharField(blank=True, max_length=2000, verbose_name="URL")),
                ("encrypted_key", models.TextField(blank=True, editable=False)),
                (
                    "team",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="web_search",
                        to="teams.team",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "web search",
            },
        ),
        migrations.AddConstraint(
            model_name="mcpserver",
            constraint=models.UniqueConstraint(fields=("team", "slug"), name="one_mcp_server_a_slug"),
        ),
        migrations.AddConstraint(
            model_name="mcptool",
            constraint=models.UniqueConstraint(fields=("server", "name"), name="one_mcp_tool_a_name"),
        ),
    ]
