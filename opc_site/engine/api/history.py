"""What a run has done: its events, turns, calls, actions and messages."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_field, inline_serializer
from rest_framework import serializers
from rest_framework.mixins import RetrieveModelMixin
from rest_framework.response import Response

from opc_site.engine.api.base import EngineView, RunRows
from opc_site.engine.models import Action, Call, Event, Message, Run, Turn
from opc_site.errors import Conflict
from opc_site.teams.api.base import ApiRequest, TeamViewSet


class EventSerializer(serializers.ModelSerializer):
    class Meta:
        model = Event
        fields = read_only_fields = ["seq", "type", "data", "at"]


class EventFilters(serializers.Serializer):
    after = serializers.IntegerField(min_value=0, default=0, help_text="The last `seq` that you have.")


class Events(RunRows):
    """Numbered from 1, in order and with no gaps."""

    queryset = Event.objects.all()
    serializer_class = EventSerializer

    @extend_schema(parameters=[EventFilters])
    def get(self, request: ApiRequest, run_id: str) -> Response:
        after = self.query(EventFilters)["after"]
        page = self.page_of(self.get_queryset().filter(seq__gt=after).values(*EventSerializer.Meta.fields))
        # Asked afterwards, since they may be deleted while they are read.
        if gone := Run.objects.filter(id=run_id, pruned_seq__gt=after).values_list("pruned_seq", flat=True):
            message = _("This run's events up to %d were deleted for their age. Read its snapshot instead.")
            raise Conflict(message % gone[0])
        return self.get_paginated_response(page)


class ByAgent(serializers.ModelSerializer):
    agent = serializers.CharField(source="agent.slug")


class ActionSerializer(ByAgent):
    class Meta:
        model = Action
        fields = read_only_fields = ["id", *Action.public, "result", "created_at", "finished_at"]


class Actions(RunRows):
    """The ledger. Only the runtime sets a status."""

    queryset = Action.objects.prefetch_related("agent")
    serializer_class = ActionSerializer


class CallSerializer(ByAgent):
    class Meta:
        model = Call
        fields = read_only_fields = ["id", *Call.public, "seconds", "finished_at"]


class Calls(RunRows):
    """Each request to a model, and what it used."""

    queryset = Call.objects.prefetch_related("agent")
    serializer_class = CallSerializer


class TurnSerializer(ByAgent):
    class Meta:
        model = Turn
        fields = read_only_fields = [
            *("id", "run", *Turn.public),
            *("calls_made", "seconds", "created_at", "started_at", "finished_at"),
        ]


class Turns(RunRows):
    """Each is one agent's loop of model calls and tool calls."""

    queryset = Turn.objects.prefetch_related("agent")
    serializer_class = TurnSerializer


class TurnViewSet(RetrieveModelMixin, EngineView, TeamViewSet):
    """One agent's loop of model calls and tool calls."""

    queryset = Turn.objects.select_related("agent")
    serializer_class = TurnSerializer
    team_field = "run__team"


TOOL_CALL = ("id", "name", "arguments")


class MessageSerializer(serializers.ModelSerializer):
    id = serializers.CharField()
    calls = serializers.SerializerMethodField()

    class Meta:
        model = Message
        fields = read_only_fields = ["id", "role", "text", "calls", "call_id"]

    @extend_schema_field(
        inline_serializer("ToolCall", {name: serializers.CharField() for name in TOOL_CALL}, many=True)
    )
    def get_calls(self, message: Message) -> list[dict[str, Any]]:
        return [dict(zip(TOOL_CALL, call, strict=True)) for call in message.calls]


class TurnMessages(EngineView):
    """What the turn added to its thread: the prompt, the model's replies and the tools' results."""

    action = "list"
    queryset = Turn.objects.all()
    serializer_class = MessageSerializer
    team_field = "run__team"

    def get(self, request: ApiRequest, id: str) -> Response:
        return self.listing(self.get_object().messages.all())
