from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.response import Response

from opc_site.integrations.api import IntegrationViewSet
from opc_site.integrations.models import Schedule, Starter, Trigger
from opc_site.integrations.starting import schedules, starters, triggers
from opc_site.teams.access import origin_of
from opc_site.teams.api.base import ApiRequest
from opc_site.teams.models import Role


class StarterSerializer(serializers.Serializer):
    id = serializers.CharField(read_only=True)
    name = serializers.CharField(max_length=100)
    goal = serializers.CharField()
    taker = serializers.CharField(
        required=False, help_text="`saved:{slug}`, `organization:{slug}` or `recruiter:new`."
    )
    write_policy = serializers.CharField(required=False, allow_blank=True, help_text="Empty: the taker's.")
    budget_usd = serializers.DecimalField(13, 6, required=False, allow_null=True)
    active = serializers.BooleanField(required=False)
    created_at = serializers.DateTimeField(read_only=True)


class ScheduleSerializer(StarterSerializer):
    cron = serializers.CharField(max_length=200, help_text="Read in the team's `time_zone`.")
    next_at = serializers.DateTimeField(read_only=True, allow_null=True)


class TriggerSerializer(StarterSerializer):
    runs_per_hour = serializers.IntegerField(required=False)


class NewTriggerSerializer(TriggerSerializer):
    url = serializers.CharField(read_only=True, help_text="Secret. POST a payload to it to start the goal.")


class FiringSerializer(serializers.Serializer):
    id = serializers.CharField()
    run = serializers.CharField(source="run_id", allow_null=True)
    error = serializers.CharField(help_text="Why it started no run.")
    created_at = serializers.DateTimeField()


class StarterViewSet(IntegrationViewSet):
    def remove(self, row: Starter) -> None:
        starters.delete_starter(starter=row)

    @extend_schema(responses=FiringSerializer(many=True))
    @action(detail=True)
    def firings(self, request: ApiRequest, pk: str) -> Response:
        """The newest comes first."""
        return self.log(self.get_object().firings.all(), FiringSerializer)


class ScheduleViewSet(StarterViewSet):
    """Goals that start on a cron line."""

    queryset = Schedule.objects.all()
    serializer_class = ScheduleSerializer

    def check(self, row: Schedule, changes: dict[str, Any]) -> None:
        schedules.prepare_schedule(schedule=row, **changes)

    def store(self, row: Schedule) -> dict[str, str]:
        schedules.save_schedule(schedule=row)
        return {}

    @extend_schema(request=None, responses={202: FiringSerializer})
    @action(detail=True, methods=["post"])
    def run(self, request: ApiRequest, pk: str) -> Response:
        """Starts its goal now."""
        return Response(FiringSerializer(schedules.run_now(schedule=self.get_object())).data, status=202)


@extend_schema_view(create=extend_schema(responses={201: NewTriggerSerializer}))
class TriggerViewSet(StarterViewSet):
    """Goals that start when a payload is posted to a secret address."""

    queryset = Trigger.objects.all()
    serializer_class = TriggerSerializer
    read_role = write_role = Role.OWNER

    def check(self, row: Trigger, changes: dict[str, Any]) -> None:
        triggers.prepare_trigger(trigger=row, **changes)

    def store(self, row: Trigger) -> dict[str, str]:
        path = triggers.save_trigger(trigger=row)
        return {"url": origin_of(self.request) + path} if path else {}

    @extend_schema(request=None, responses=NewTriggerSerializer)
    @action(detail=True, methods=["post"], url_path="replace-url")
    def replace_url(self, request: ApiRequest, pk: str) -> Response:
        path = triggers.replace_path(trigger=(trigger := self.get_object()))
        return self.reply(trigger, {"url": origin_of(request) + path})
