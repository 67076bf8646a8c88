import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0002_initial"),
        ("engine", "0002_initial"),
        ("roundtable", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="thread",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="engine.thread"
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="turn",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="engine.turn",
            ),
        ),
        migrations.AddField(
            model_name="contribution",
            name="assignment",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="contributions",
                to="roundtable.assignment",
            ),
        ),
        migrations.AddField(
            model_name="contribution",
            name="run",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="engine.run"),
        ),
        migrations.AddField(
            model_name="crossreview",
            name="assignment",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="cross_review",
                to="roundtable.assignment",
            ),
        ),
        migrations.AddField(
            model_name="crossreview",
            name="run",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="engine.run"),
        ),
        migrations.AddField(
            model_name="discussion",
            name="run",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="engine.run"),
        ),
        migrations.AddField(
            model_name="discussion",
            name="turn",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="engine.turn",
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="discussion",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignments",
                to="roundtable.discussion",
            ),
        ),
        migrations.AddField(
            model_name="roundtable",
            name="manager",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="agents.agent",
            ),
        ),
        migrations.AddField(
            model_name="roundtable",
            name="run",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="engine.run",
            ),
        ),
        migrations.AddField(
            model_name="roundtable",
            name="session",
            field=models.OneToOneField(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="roundtable",
                to="engine.session",
            ),
        ),
        migrations.AddField(
            model_name="discussion",
            name="roundtable",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="discussions",
                to="roundtable.roundtable",
            ),
        ),
        migrations.AddField(
            model_name="seat",
            name="agent",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="agents.agent",
            ),
        ),
        migrations.AddField(
            model_name="seat",
            name="roundtable",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="seats", to="roundtable.roundtable"
            ),
        ),
        migrations.AddConstraint(
            model_name="contribution",
            constraint=models.UniqueConstraint(
                fields=("assignment", "round"), name="one_contribution_a_round"
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(fields=("discussion", "agent"), name="one_assignment_a_seat"),
        ),
    ]
