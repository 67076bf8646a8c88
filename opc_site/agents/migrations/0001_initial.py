from django.db import migrations, models

import opc_site.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Agent",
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
                ("slug", models.SlugField(max_length=100)),
                ("name", models.CharField(max_length=200)),
                (
                    "description",
                    models.CharField(
                        blank=True,
                        help_text="One line on what it is good at. Managers choose by it.",
                        max_length=500,
                    ),
                ),
                ("instructions", models.TextField()),
                ("model", models.CharField(blank=True, max_length=200)),
                ("fallback_model", models.CharField(blank=True, max_length=200)),
                (
                    "reasoning_effort",
                    models.CharField(
                        blank=True,
                        choices=[("low", "Low"), ("medium", "Medium"), ("high", "High")],
                        max_length=10,
                    ),
                ),
                ("runner", models.CharField(default="native", max_length=100)),
                ("tools", models.JSONField(blank=True, default=list)),
                ("has_skills", models.BooleanField(default=False, editable=False)),
                ("deleted", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Program",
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
                    models.SlugField(
                        help_text="An agent's runner. Use claude-code, codex or opencode to say where that program is.",
                        max_length=100,
                        unique=True,
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "command",
                    models.CharField(
                        help_text="It must speak the Agent Client Protocol on its standard input and output. No shell reads it.",
                        max_length=2000,
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        blank=True,
                        help_text="The session mode in which it asks before it acts, if it has modes.",
                        max_length=100,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Skill",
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
                ("name", models.SlugField(allow_unicode=True, db_index=False, max_length=100)),
                ("description", models.CharField(blank=True, max_length=4000)),
                ("instructions", models.TextField()),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
        ),
    ]
