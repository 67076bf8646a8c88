import django.db.models.deletion
from django.db import migrations, models

import opc_site.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0001_initial"),
        ("engine", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Contribution",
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
                ("seq", models.PositiveIntegerField(default=0)),
                ("round", models.PositiveSmallIntegerField()),
                ("summary", models.TextField(blank=True)),
                ("findings", models.JSONField(blank=True, default=list)),
                ("done", models.BooleanField(default=False)),
            ],
            options={
                "default_related_name": "contributions",
            },
        ),
        migrations.CreateModel(
            name="CrossReview",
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
                ("seq", models.PositiveIntegerField(default=0)),
                ("agreements", models.JSONField(blank=True, default=list)),
                ("disagreements", models.JSONField(blank=True, default=list)),
                ("text", models.TextField(blank=True)),
            ],
            options={
                "default_related_name": "cross_reviews",
            },
        ),
        migrations.CreateModel(
            name="Discussion",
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
                ("seq", models.PositiveIntegerField(default=0)),
                ("question", models.TextField(blank=True)),
                (
                    "phase",
                    models.CharField(
                        choices=[
                            ("describing", "Asking providers what they can do"),
                            ("dispatching", "Choosing experts"),
                            ("clarifying", "Waiting for clarification"),
                            ("speaking", "Experts are answering"),
                            ("reviewing", "Experts are reviewing each other"),
                            ("acting", "Carrying out proposed actions"),
                            ("planning", "Asking for a plan"),
                            ("executing", "Carrying out the plan"),
                            ("answering", "Writing the answer"),
                            ("done", "Done"),
                        ],
                        max_length=12,
                    ),
                ),
                ("roster", models.TextField(blank=True)),
                (
                    "mode",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("manager_only", "The manager answers"),
                            ("single", "One expert"),
                            ("parallel", "Side by side"),
                            ("chain", "One after another"),
                            ("group_chat", "Group discussion"),
                        ],
                        max_length=12,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("round", models.PositiveSmallIntegerField(default=1)),
                ("unclear_reason", models.CharField(blank=True, max_length=40)),
                ("unclear_prompt", models.TextField(blank=True)),
                ("clarification", models.TextField(blank=True)),
                ("capabilities", models.TextField(blank=True)),
                ("delegation", models.JSONField(blank=True, default=dict)),
                ("refusal", models.TextField(blank=True)),
                ("refusals", models.PositiveSmallIntegerField(default=0)),
                ("answer", models.TextField(blank=True)),
                ("error", models.TextField(blank=True)),
            ],
            options={
                "default_related_name": "discussions",
            },
        ),
        migrations.CreateModel(
            name="Roundtable",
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
                    "dispatch",
                    models.CharField(
                        choices=[("manager", "The manager chooses"), ("all", "Every seat answers")],
                        max_length=10,
                    ),
                ),
                ("cross_review", models.BooleanField()),
                ("schema_repair", models.BooleanField()),
                ("max_rounds", models.PositiveSmallIntegerField()),
                ("seat_timeout_seconds", models.FloatField()),
                ("plan_providers", models.JSONField(blank=True, default=list)),
                ("auto_approve_plans", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Assignment",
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
                ("seq", models.PositiveIntegerField(default=0)),
                ("position", models.PositiveSmallIntegerField()),
                ("goal", models.TextField(blank=True)),
                ("requirements", models.JSONField(blank=True, default=list)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                            ("timed_out", "Timed out"),
                            ("missing", "Missing"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                (
                    "schema_status",
                    models.CharField(
                        blank=True,
                        choices=[("valid", "Valid"), ("schema_invalid", "Kept as raw text")],
                        max_length=14,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("round", models.PositiveSmallIntegerField(default=0)),
                ("proposes", models.BooleanField(default=False)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents.agent",
                    ),
                ),
                ("run", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="engine.run")),
            ],
            options={
                "default_related_name": "assignments",
            },
        ),
    ]
