import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import opc_site.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("engine", "0002_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ProgramSession",
            fields=[
                (
                    "thread",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="engine.thread",
                    ),
                ),
                ("runner", models.CharField(max_length=100)),
                ("provider", models.CharField(max_length=200)),
                ("session_id", models.TextField()),
                ("heard", models.PositiveIntegerField(default=0)),
                ("instructions", models.CharField(blank=True, max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Shift",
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
                ("host", models.CharField(max_length=255)),
                ("pid", models.PositiveIntegerField()),
                ("session_id", models.CharField(blank=True, max_length=25)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
