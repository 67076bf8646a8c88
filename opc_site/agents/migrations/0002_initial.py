import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0001_initial"),
        ("teams", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="team",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="agents", to="teams.team"
            ),
        ),
        migrations.AddField(
            model_name="skill",
            name="agents",
            field=models.ManyToManyField(blank=True, related_name="skills", to="agents.agent"),
        ),
        migrations.AddField(
            model_name="skill",
            name="team",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="skills",
                to="teams.team",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(
                condition=models.Q(("deleted", False)), fields=("team", "slug"), name="one_agent_a_slug"
            ),
        ),
        migrations.AddConstraint(
            model_name="skill",
            constraint=models.UniqueConstraint(fields=("team", "name"), name="one_skill_a_name"),
        ),
    ]
