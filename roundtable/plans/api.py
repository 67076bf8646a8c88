from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from opc_site.engine.api.base import EngineView, RunRows
from opc_site.engine.api.descriptions import describe_run
from opc_site.engine.api.shapes import RunDetailSerializer
from opc_site.engine.models import Run
from opc_site.teams.api.base import ApiRequest
from roundtable.plans.models import Task, detailed_tasks
from roundtable.plans.replanning import replan


class TaskSerializer(serializers.ModelSerializer):
    job_id = serializers.SerializerMethodField()
    group = serializers.CharField(source="group.key", allow_null=True)
    depends_on = serializers.SerializerMethodField()
    depends_on_group = serializers.CharField(source="after_group.key", allow_null=True)

    class Meta:
        model = Task
        fields = read_only_fields = [
            *("id", *Task.public, "revision", "provider", "capability", "operation", "arguments"),
            *("mutates", "approved", "locks", "depends_on", "depends_on_group", "weight", "result"),
        ]

    def get_job_id(self, task: Task) -> str | None:
        return task.job_id or None

    def get_depends_on(self, task: Task) -> list[str]:
        return [need.on.key for need in task.needs.all()]


class Tasks(RunRows):
    """The tasks of the run's plan, in the provider's order."""

    queryset = detailed_tasks()
    serializer_class = TaskSerializer


class ReplanSerializer(serializers.Serializer):
    text = serializers.CharField(default="", allow_blank=True, help_text="It is added to the objective.")


class Replan(EngineView):
    serializer_class = ReplanSerializer

    @extend_schema(responses=RunDetailSerializer)
    def post(self, request: ApiRequest, run_id: str) -> Response:  # type: ignore[override]
        """Asks for a new revision of the plan. Finished tasks are kept, and the others need new approval."""
        run = get_object_or_404(Run, team=request.team, id=run_id)
        body = ReplanSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        return Response(describe_run(replan(run=run, by=request.member.user, **body.validated_data)))
