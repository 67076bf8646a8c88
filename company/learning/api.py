from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import RetrieveModelMixin
from rest_framework.response import Response

from company.learning import lessons
from company.learning.records import record_of
from company.models import Evidence, Lesson, Origin
from opc_site import limits
from opc_site.agents.services import agents_of
from opc_site.engine.api.base import EngineView
from opc_site.teams.api.base import ApiRequest, TeamViewSet


class EvidenceSerializer(serializers.ModelSerializer):
    class Meta:
        model = Evidence
        fields = read_only_fields = ["run", "quote", "created_at"]


class AgentSlugs(serializers.ListField):
    child = serializers.SlugField(max_length=100)

    def get_attribute(self, instance: Lesson) -> Any:
        return [agent.slug for agent in instance.agents.all()]


class LessonSerializer(serializers.Serializer):
    id = serializers.CharField(read_only=True)
    text = serializers.CharField(max_length=limits.LESSON_CHARACTERS)
    agents = AgentSlugs(default=list, max_length=limits.ROLES, help_text="The agents that are told it.")
    playbook = serializers.BooleanField(default=False, help_text="Every agent of the team is told it.")
    origin = serializers.ChoiceField(Origin.choices, read_only=True)
    evidence = EvidenceSerializer(many=True, read_only=True)
    created_at = serializers.DateTimeField(read_only=True)


class LessonFilters(serializers.Serializer):
    agent = serializers.SlugField(required=False)
    playbook = serializers.BooleanField(required=False)


class LessonViewSet(RetrieveModelMixin, EngineView, TeamViewSet):
    """What agents are told when they start on work in a company."""

    queryset = lessons.with_details(Lesson.objects.all())
    serializer_class = LessonSerializer

    @extend_schema(parameters=[LessonFilters])
    def list(self, request: ApiRequest) -> Response:
        wanted = self.query(LessonFilters)
        if slug := wanted.pop("agent", None):
            wanted |= {"agents__slug": slug, "agents__deleted": False}
        return self.listing(self.get_queryset().filter(**wanted))

    def create(self, request: ApiRequest) -> Response:
        return self._show(lessons.write_lesson(team=request.team, **self.valid()), status=201)

    def update(self, request: ApiRequest, id: str, partial: bool = False) -> Response:
        return self._show(lessons.change_lesson(lesson=self.get_object(), **self.valid(partial=partial)))

    def partial_update(self, request: ApiRequest, id: str) -> Response:
        return self.update(request, id, partial=True)

    def destroy(self, request: ApiRequest, id: str) -> Response:
        lessons.delete_lesson(lesson=self.get_object())
        return Response(status=204)

    def _show(self, lesson: Lesson, status: int = 200) -> Response:
        return Response(LessonSerializer(self.get_queryset().get(id=lesson.id)).data, status=status)


class RecordSerializer(serializers.Serializer):
    reviewed = serializers.IntegerField(help_text="Its items that were approved, sent back or unverified.")
    first_pass_approvals = serializers.IntegerField()
    first_pass_rate = serializers.FloatField(allow_null=True)
    reworks = serializers.IntegerField()
    unverified = serializers.IntegerField()
    deliveries_accepted = serializers.IntegerField()
    deliveries_sent_back = serializers.IntegerField()
    calls = serializers.IntegerField()
    tokens = serializers.IntegerField()
    cost_usd = serializers.FloatField(allow_null=True)


class AgentRecord(EngineView):
    """How an agent's work has fared, counted from reviews, deliveries and model calls."""

    serializer_class = RecordSerializer

    def get(self, request: ApiRequest, slug: str) -> Response:
        agent = get_object_or_404(agents_of(request.team), slug=slug)
        return Response(RecordSerializer(record_of(agent)).data)
