import django.utils.timezone
from django.db import migrations, models

import opc_site.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Exchange",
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
                ("request", models.CharField(max_length=64)),
                ("leads_to", models.CharField(blank=True, max_length=64)),
                ("owns_run", models.BooleanField(default=False)),
                ("deferred", models.BooleanField(default=False)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("cached_tokens", models.PositiveBigIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("replied_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
    ]
