from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import RetrieveModelMixin
from rest_framework.response import Response

from opc_site.engine import steering
from opc_site.engine.api.base import EngineView, RunRows
from opc_site.engine.api.shapes import Spelled, schema_of
from opc_site.engine.calls import Part
from opc_site.engine.checkpoints import CHECKPOINT_KINDS
from opc_site.engine.funding import Limits
from opc_site.engine.models import Checkpoint, CheckpointStatus
from opc_site.engine.modes import parse
from opc_site.teams.api.base import ApiRequest, TeamViewSet

CHECKPOINTS = Checkpoint.objects.select_related("action", "answered_by")


class CheckpointSerializer(serializers.ModelSerializer):
    choices = serializers.SerializerMethodField(
        help_text="The decisions that it takes. With none, send text."
    )
    tool = serializers.CharField(source="action.tool", allow_null=True)
    arguments = serializers.JSONField(source="action.arguments", allow_null=True)
    answered_by = serializers.CharField(source="answered_by.username", allow_null=True)

    class Meta:
        model = Checkpoint
        fields = read_only_fields = [
            *("id", "run", *Checkpoint.public, "details", "choices", "tool", "arguments"),
            *("answered_by", "created_at", "closed_at"),
        ]

    def get_choices(self, checkpoint: Checkpoint) -> list[str]:
        return list(CHECKPOINT_KINDS[checkpoint.kind].choices)


class CheckpointFilters(serializers.Serializer):
    status = serializers.ChoiceField(CheckpointStatus.choices, required=False)
    kind = serializers.CharField(required=False)


class Reply(Part):
    decision: str = ""
    text: str = ""


class ReplySerializer(Spelled):
    @classmethod
    def schema(cls) -> dict[str, Any]:
        amended = {
            "description": "For `staffing`: an organization in place of the proposed one, or its slug."
        }
        extras = schema_of(Limits)["properties"] | {"organization": amended}
        return schema_of(Reply, **extras) | {"additionalProperties": True}


class RunCheckpoints(RunRows):
    """The points where this run has waited for a person, oldest first."""

    queryset = CHECKPOINTS
    serializer_class = CheckpointSerializer

    @extend_schema(parameters=[CheckpointFilters])
    def get(self, request: ApiRequest, run_id: str) -> Response:
        return self.listing(self.get_queryset().filter(**self.query(CheckpointFilters)))


class CheckpointViewSet(RetrieveModelMixin, EngineView, TeamViewSet):
    """The points where the team's runs wait for a person, oldest first."""

    queryset = CHECKPOINTS
    serializer_class = CheckpointSerializer
    team_field = "run__team"

    @extend_schema(parameters=[CheckpointFilters])
    def list(self, request: ApiRequest) -> Response:
        return self.listing(self.get_queryset().filter(**self.query(CheckpointFilters)))

    @extend_schema(request=ReplySerializer)
    @action(["post"], detail=True)
    def respond(self, request: ApiRequest, id: str) -> Response:
        """Answers it. Once it is closed, this is a 409."""
        checkpoint, reply = self.get_object(), parse(Reply, self.body)
        extra = {name: value for name, value in self.body.items() if name not in Reply.model_fields}
        closed = steering.respond(
            checkpoint=checkpoint,
            by=request.member.user,
            decision=reply.decision,
            text=reply.text,
            extra=extra,
        )
        return Response(CheckpointSerializer(closed).data)
