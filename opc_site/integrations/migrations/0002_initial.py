import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("engine", "0002_initial"),
        ("integrations", "0001_initial"),
        ("teams", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="destination",
            name="team",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="destinations", to="teams.team"
            ),
        ),
        migrations.AddField(
            model_name="delivery",
            name="destination",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="deliveries",
                to="integrations.destination",
            ),
        ),
        migrations.CreateModel(
            name="Notifier",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("integrations.destination",),
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("integrations.destination",),
        ),
        migrations.AddField(
            model_name="firing",
            name="run",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="engine.run",
            ),
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                (
                    "starter_ptr",
                    models.OneToOneField(
                        auto_created=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        parent_link=True,
                        primary_key=True,
                        serialize=False,
                        to="integrations.starter",
                    ),
                ),
                ("cron", models.CharField(max_length=200)),
                ("next_at", models.DateTimeField(db_index=True, editable=False, null=True)),
            ],
            options={
                "abstract": False,
            },
            bases=("integrations.starter",),
        ),
        migrations.CreateModel(
            name="Trigger",
            fields=[
                (
                    "starter_ptr",
                    models.OneToOneField(
                        auto_created=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        parent_link=True,
                        primary_key=True,
                        serialize=False,
                        to="integrations.starter",
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("runs_per_hour", models.PositiveIntegerField(default=60)),
            ],
            options={
                "abstract": False,
            },
            bases=("integrations.starter",),
        ),
        migrations.AddField(
            model_name="starter",
            name="team",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="starters", to="teams.team"
            ),
        ),
        migrations.AddField(
            model_name="firing",
            name="starter",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="firings",
                to="integrations.starter",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["destination", "id"], name="delivery_log"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("not_before__isnull", False)),
                fields=["not_before"],
                name="deliveries_due",
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(
                fields=("run", "destination", "seq"), name="one_delivery_an_event"
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("not_before__isnull", False), ("status", "pending")),
                    models.Q(models.Q(("status", "pending"), _negated=True), ("not_before", None)),
                    _connector="OR",
                ),
                name="pending_deliveries_say_when",
            ),
        ),
        migrations.AddIndex(
            model_name="firing",
            index=models.Index(fields=["starter", "id"], name="firing_log"),
        ),
        migrations.AddConstraint(
            model_name="firing",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key", ""), _negated=True),
                fields=("starter", "key"),
                name="one_firing_a_key",
            ),
        ),
    ]
