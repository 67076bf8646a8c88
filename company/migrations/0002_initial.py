import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import opc_site.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("company", "0001_initial"),
        ("engine", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Engagement",
            fields=[
                (
                    "session",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="engagement",
                        serialize=False,
                        to="engine.session",
                    ),
                ),
                ("distil", models.BooleanField(default=True)),
            ],
        ),
        migrations.CreateModel(
            name="Evidence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("quote", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name_plural": "evidence",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Lesson",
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
                ("text", models.TextField()),
                (
                    "playbook",
                    models.BooleanField(
                        default=False, help_text="Every agent of the team is told it, new ones included."
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("feedback", "The owner's feedback"),
                            ("distilled", "Distilled by an agent"),
                            ("written", "Written by a person"),
                        ],
                        max_length=10,
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=32)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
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
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("news", "News"),
                            ("verdict", "Verdict"),
                            ("feedback", "Feedback"),
                            ("reminder", "Reminder"),
                        ],
                        default="news",
                        max_length=10,
                    ),
                ),
                ("text", models.TextField()),
                ("told", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "default_related_name": "notices",
            },
        ),
        migrations.CreateModel(
            name="Organization",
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
                ("slug", models.SlugField(db_index=False, max_length=100)),
                ("name", models.CharField(max_length=200)),
                ("description", models.CharField(blank=True, max_length=500)),
                ("deleted", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Proposal",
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
                ("plan", models.JSONField(blank=True, default=dict)),
                ("reason", models.TextField(blank=True)),
                ("objection", models.TextField(blank=True)),
            ],
            options={
                "default_related_name": "proposals",
            },
        ),
        migrations.CreateModel(
            name="Question",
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
                ("call_id", models.TextField()),
                ("text", models.TextField()),
                ("role", models.CharField(blank=True, max_length=100)),
                ("answered", models.BooleanField(default=False)),
                ("answer", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "default_related_name": "questions",
            },
        ),
        migrations.CreateModel(
            name="Report",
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
                ("summary", models.TextField(blank=True)),
                ("files", models.JSONField(blank=True, default=list)),
                ("missing_files", models.JSONField(blank=True, default=list)),
                ("checks", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "default_related_name": "reports",
            },
        ),
        migrations.CreateModel(
            name="ReviewCard",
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
                ("attempt", models.PositiveIntegerField()),
                ("reviewer", models.CharField(max_length=100)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("verdict_parse_failed", "The verdict could not be read"),
                            ("verdict_parse_failed_auto_done", "Unverified: no verdict could be read"),
                            ("auto_done_rework_cap", "Unverified: still rejected at the rework limit"),
                            ("superseded", "Overtaken by a change to the item"),
                        ],
                        max_length=40,
                    ),
                ),
                ("summary", models.TextField(blank=True)),
                ("issues", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "default_related_name": "review_cards",
            },
        ),
        migrations.CreateModel(
            name="Role",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(db_index=False, max_length=100)),
                ("reports_to", models.SlugField(blank=True, db_index=False, max_length=100)),
                ("title", models.CharField(max_length=200)),
                ("responsibility", models.TextField(blank=True)),
                ("max_parallel", models.PositiveIntegerField(blank=True, null=True)),
                ("may_delegate_to", models.JSONField(blank=True, default=list)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="WorkItem",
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
                ("key", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[("intake", "Intake"), ("work", "Work"), ("delivery", "Delivery")],
                        max_length=10,
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                ("brief", models.TextField(blank=True)),
                ("acceptance", models.JSONField(blank=True, default=list)),
                ("checks", models.JSONField(blank=True, default=list)),
                ("role", models.CharField(max_length=100)),
                ("depth", models.PositiveSmallIntegerField(default=0)),
                (
                    "phase",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("waiting_dependencies", "Waiting for other work"),
                            ("ready", "Ready"),
                            ("running", "In progress"),
                            ("waiting_for_peer", "Waiting for a colleague"),
                            ("waiting_for_children", "Waiting for its team"),
                            ("paused", "Paused"),
                            ("needs_attention", "Needs attention"),
                            ("awaiting_manager_review", "In review"),
                            ("awaiting_human", "Waiting for you"),
                            ("ready_for_rework", "Sent back"),
                            ("approved", "Approved"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        max_length=30,
                    ),
                ),
                ("cause", models.TextField(blank=True)),
                ("rework_count", models.PositiveIntegerField(default=0)),
                ("parse_retry_count", models.PositiveIntegerField(default=0)),
                ("max_reworks", models.PositiveSmallIntegerField()),
                ("unverified", models.BooleanField(default=False)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("verdict_parse_failed", "The verdict could not be read"),
                            ("verdict_parse_failed_auto_done", "Unverified: no verdict could be read"),
                            ("auto_done_rework_cap", "Unverified: still rejected at the rework limit"),
                            ("superseded", "Overtaken by a change to the item"),
                        ],
                        max_length=40,
                    ),
                ),
                ("last_words", models.TextField(blank=True)),
                ("revision", models.PositiveIntegerField(default=1)),
                ("started", models.BooleanField(default=False)),
                ("briefed", models.BooleanField(default=False)),
                ("has_children", models.BooleanField(default=False)),
                ("has_dependencies", models.BooleanField(default=False)),
                ("has_dependants", models.BooleanField(default=False)),
                ("has_notices", models.BooleanField(default=False)),
                ("open_children", models.PositiveIntegerField(default=0)),
                ("open_questions", models.PositiveIntegerField(default=0)),
                ("unmet_needs", models.PositiveIntegerField(default=0)),
                ("lost_need", models.CharField(blank=True, max_length=100)),
                (
                    "progress",
                    models.CharField(
                        choices=[
                            ("upcoming", "Not started"),
                            ("started", "Started"),
                            ("approved", "Approved"),
                            ("lost", "Failed or cancelled"),
                        ],
                        default="upcoming",
                        max_length=10,
                    ),
                ),
                ("failed_upstream", models.BooleanField(default=False)),
                ("reconciling", models.BooleanField(default=False)),
                ("owner_words", models.TextField(blank=True)),
                ("dirty", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "default_related_name": "work_items",
            },
        ),
        migrations.AddField(
            model_name="board",
            name="run",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="engine.run"),
        ),
    ]
