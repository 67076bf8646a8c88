import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import opc_site.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("engine", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Destination",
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
                    "kind",
                    models.CharField(
                        choices=[("webhook", "Webhook"), ("notifier", "Notifier")], max_length=10
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=100)),
                ("url", models.CharField(blank=True, max_length=2000)),
                ("service", models.CharField(blank=True, max_length=100)),
                ("encrypted_secret", models.TextField(editable=False)),
                ("events", models.JSONField()),
                ("active", models.BooleanField(default=True)),
                ("origin", models.CharField(blank=True, editable=False, max_length=300)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Firing",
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
                ("key", models.CharField(blank=True, max_length=64)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Starter",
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
                ("name", models.CharField(max_length=100)),
                ("goal", models.TextField(max_length=50000)),
                ("taker", models.CharField(max_length=200)),
                (
                    "write_policy",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("read_only", "Read only"),
                            ("confirm_high_risk", "Ask before high-risk actions"),
                            ("confirm_all", "Ask before every write"),
                            ("auto", "Never ask"),
                        ],
                        max_length=20,
                    ),
                ),
                ("budget_usd", models.DecimalField(blank=True, decimal_places=6, max_digits=13, null=True)),
                ("active", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Delivery",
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
                ("type", models.CharField(max_length=60)),
                ("asks", models.CharField(blank=True, max_length=25)),
                ("body", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("delivered", "Delivered"),
                            ("failed", "Failed"),
                            ("skipped", "Skipped"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("failures", models.PositiveIntegerField(default=0)),
                (
                    "not_before",
                    models.DateTimeField(blank=True, default=django.utils.timezone.now, null=True),
                ),
                ("outcome", models.TextField(blank=True)),
                ("attempted_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "run",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="engine.run",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
    ]
