import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("clients", "0001_initial"),
        ("engine", "0001_initial"),
        ("teams", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="exchange",
            name="member",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="teams.member",
            ),
        ),
        migrations.AddField(
            model_name="exchange",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="exchanges", to="engine.run"
            ),
        ),
        migrations.AddIndex(
            model_name="exchange",
            index=models.Index(fields=["member", "request"], name="exchanges_by_request"),
        ),
        migrations.AddIndex(
            model_name="exchange",
            index=models.Index(fields=["member", "leads_to"], name="exchanges_by_conversation"),
        ),
    ]
