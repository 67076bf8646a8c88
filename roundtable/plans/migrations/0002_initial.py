import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("engine", "0002_initial"),
        ("plans", "0001_initial"),
        ("roundtable", "0001_initial"),
        ("teams", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="lock",
            name="team",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="teams.team"
            ),
        ),
        migrations.AddField(
            model_name="plan",
            name="discussion",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="roundtable.discussion"
            ),
        ),
        migrations.AddField(
            model_name="plan",
            name="run",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="engine.run"),
        ),
        migrations.AddField(
            model_name="group",
            name="plan",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="groups", to="plans.plan"
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="action",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="engine.action",
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="after_group",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="dependants",
                to="plans.group",
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="group",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="tasks",
                to="plans.group",
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="plan",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="tasks",
                to="plans.plan",
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="run",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="engine.run"),
        ),
        migrations.AddField(
            model_name="task",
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
            model_name="lock",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="plans.task"
            ),
        ),
        migrations.AddField(
            model_name="dependency",
            name="on",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="plans.task"
            ),
        ),
        migrations.AddField(
            model_name="dependency",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="needs", to="plans.task"
            ),
        ),
        migrations.AddConstraint(
            model_name="plan",
            constraint=models.UniqueConstraint(fields=("run",), name="one_plan_a_run"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["plan", "status", "unmet", "rank"], name="tasks_in_line"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("turn__isnull", False)), fields=["plan"], name="tasks_in_hand"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("action__isnull", False)), fields=["provider"], name="open_attempts"
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(fields=("plan", "revision", "key"), name="one_task_a_key"),
        ),
        migrations.AddConstraint(
            model_name="lock",
            constraint=models.UniqueConstraint(fields=("team", "name"), name="one_holder_a_lock"),
        ),
    ]
