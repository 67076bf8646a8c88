from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import RetrieveModelMixin
from rest_framework.response import Response

from opc_site.engine.api.base import EngineView
from opc_site.engine.api.descriptions import describe_run
from opc_site.engine.api.shapes import RunDetailSerializer
from opc_site.engine.models import Fork, Turn
from opc_site.engine.rewind.comparing import compare
from opc_site.engine.rewind.forks import draft_fork, start_fork, tidied
from opc_site.teams.api.base import ApiRequest, TeamViewSet


class NewForkSerializer(serializers.Serializer):
    instruction = serializers.CharField(required=False, allow_blank=True, help_text="Added to the prompt.")
    model = serializers.CharField(required=False, allow_blank=True, help_text="For the turn's agent.")
    every_agent = serializers.BooleanField(required=False, help_text="Every agent gets `model`.")


class ForkSerializer(serializers.ModelSerializer):
    agent: Any = serializers.SlugRelatedField(slug_field="slug", read_only=True, allow_null=True)
    reused_usd = serializers.FloatField(allow_null=True, read_only=True)
    missing_files = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta:
        model = Fork
        fields = read_only_fields = [
            *("id", "session", "run", "turn", "origin", "origin_turn", "instruction", "model", "agent"),
            *("reused_calls", "reused_tokens", "reused_usd", "missing_files", "created_at"),
        ]


class ComparisonSerializer(serializers.Serializer):
    original = RunDetailSerializer(allow_null=True)
    fork = RunDetailSerializer()
    files = inline_serializer(
        "Difference", {name: serializers.CharField() for name in ("path", "original", "fork")}, many=True
    )


class ForkFilters(serializers.Serializer):
    origin = serializers.CharField(required=False, help_text="The run that was forked.")
    session = serializers.CharField(required=False, help_text="The session that the fork made.")


class ForkViewSet(RetrieveModelMixin, EngineView, TeamViewSet):
    """Sessions that were forked from others, newest first."""

    queryset = Fork.objects.select_related("agent")
    serializer_class = ForkSerializer
    team_field = "session__team"
    ordering = "-id"

    @extend_schema(parameters=[ForkFilters])
    def list(self, request: ApiRequest) -> Response:
        return self.listing(self.get_queryset().filter(**self.query(ForkFilters)))

    @action(detail=True, serializer_class=ComparisonSerializer)
    def comparison(self, request: ApiRequest, id: str) -> Response:
        """Both runs with their receipts, and the files in which they differ."""
        compared = compare(self.get_object())
        return Response(
            {
                "original": compared.original and describe_run(compared.original.run),
                "fork": describe_run(compared.fork.run),
                "files": [asdict(each) for each in compared.files],
            }
        )


class ForkFromTurn(EngineView):
    """Makes a new session in which this turn is done again, and all that was finished before it is reused."""

    queryset: Any = Turn.objects.all()
    serializer_class = NewForkSerializer
    team_field = "run__team"

    def turn(self) -> Turn:
        return self.get_object()

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        with ExitStack() as self.afterwards:
            return super().dispatch(request, *args, **kwargs)

    def prepare(self, request: ApiRequest) -> None:
        draft = draft_fork(turn=self.turn(), by=request.member.user, **self.valid())
        self.draft = self.afterwards.enter_context(tidied(draft))

    @extend_schema(responses={201: ForkSerializer})
    def post(self, request: ApiRequest, id: str) -> Response:  # type: ignore[override]
        return Response(ForkSerializer(start_fork(self.draft)).data, status=201)
