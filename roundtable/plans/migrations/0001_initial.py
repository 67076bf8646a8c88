import django.db.models.deletion
from django.db import migrations, models

import opc_site.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("engine", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Dependency",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Plan",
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
                ("label", models.TextField()),
                ("summary", models.TextField(blank=True)),
                ("provider", models.CharField(max_length=40)),
                ("revision", models.PositiveIntegerField(default=1)),
                ("concurrency", models.PositiveSmallIntegerField()),
            ],
            options={
                "default_related_name": "plans",
            },
        ),
        migrations.CreateModel(
            name="Task",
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
                ("revision", models.PositiveIntegerField()),
                ("key", models.TextField()),
                ("label", models.TextField()),
                ("provider", models.CharField(max_length=40)),
                ("capability", models.TextField()),
                ("operation", models.TextField()),
                ("arguments", models.JSONField(blank=True, default=dict)),
                ("idempotency_key", models.TextField(blank=True, null=True)),
                ("locks", models.JSONField(blank=True, default=list)),
                ("mutates", models.BooleanField()),
                ("max_attempts", models.PositiveSmallIntegerField()),
                ("retryable_errors", models.JSONField(blank=True, default=list)),
                ("weight", models.FloatField()),
                ("alone", models.BooleanField()),
                ("rank", models.PositiveIntegerField()),
                ("unmet", models.PositiveIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("awaiting_approval", "Awaiting approval"),
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("skipped", "Skipped"),
                            ("cancelled", "Cancelled"),
                        ],
                        max_length=17,
                    ),
                ),
                ("needs_approval", models.BooleanField()),
                ("approved", models.BooleanField(default=False)),
                ("waits_for", models.TextField(blank=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("job_id", models.TextField(blank=True)),
                ("deadline", models.DateTimeField(blank=True, null=True)),
                ("percent", models.PositiveSmallIntegerField(default=0)),
                ("result", models.JSONField(blank=True, default=dict)),
                ("error", models.TextField(blank=True)),
                ("interrupted_run", models.BooleanField(default=False)),
            ],
            options={
                "default_related_name": "tasks",
            },
        ),
        migrations.CreateModel(
            name="Group",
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
                ("key", models.TextField()),
                ("label", models.TextField(blank=True)),
                ("concurrency", models.PositiveSmallIntegerField()),
                ("left", models.PositiveIntegerField()),
                ("run", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="engine.run")),
            ],
            options={
                "verbose_name": "task group",
                "default_related_name": "task_groups",
            },
        ),
    ]
