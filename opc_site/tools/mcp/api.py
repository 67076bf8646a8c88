from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.response import Response

from opc_site.teams.api.base import ApiRequest, TeamViewSet
from opc_site.teams.models import Role
from opc_site.tools.mcp import services
from opc_site.tools.mcp.catalog import Entry, catalog
from opc_site.tools.models import McpServer, McpTool
from opc_site.tools.tool import Effect, Risk


def exact_text() -> serializers.CharField:
    return serializers.CharField(allow_blank=True, trim_whitespace=False)


class McpServerSerializer(serializers.Serializer):
    slug = serializers.CharField()
    url = serializers.CharField(required=False, allow_blank=True)
    command = serializers.ListField(child=exact_text(), required=False, max_length=1000)
    headers = serializers.DictField(child=serializers.CharField(), required=False, write_only=True)
    env = serializers.DictField(child=exact_text(), required=False, write_only=True)
    secret_names = serializers.ListField(child=serializers.CharField(), read_only=True)
    trusted = serializers.BooleanField(required=False)
    startup_timeout_seconds = serializers.IntegerField(required=False)
    call_timeout_seconds = serializers.IntegerField(required=False)
    checked_at = serializers.DateTimeField(read_only=True, allow_null=True)
    error = serializers.CharField(read_only=True)
    tools = serializers.SerializerMethodField()

    def get_tools(self, server: McpServer) -> list[str]:
        return [entry.name for entry in catalog(server)]


class RatingSerializer(serializers.Serializer):
    risk = serializers.ChoiceField(Risk.choices, allow_null=True)
    effect = serializers.ChoiceField(Effect.choices, allow_null=True)


class McpToolSerializer(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField(source="tool.description")
    parameters = serializers.DictField(source="tool.parameters")
    risk = serializers.ChoiceField(Risk.choices, source="rating.risk")
    effect = serializers.ChoiceField(Effect.choices, source="rating.effect")
    idempotent = serializers.BooleanField(source="rating.idempotent")
    rated = serializers.SerializerMethodField()

    def get_rated(self, entry: Entry) -> bool:
        return entry.tool.risk is not None or bool(entry.tool.effect)


class McpServerViewSet(ListModelMixin, RetrieveModelMixin, TeamViewSet):
    """The team's MCP servers. Saving one connects to it; `error` says why that failed."""

    queryset = McpServer.objects.prefetch_related("tools")
    serializer_class = McpServerSerializer
    lookup_field = "slug"
    write_role = Role.OWNER

    def prepare(self, request: ApiRequest) -> None:
        if self.action == "create":
            self.draft = services.prepare_server(team=request.team, by=request.member.user, **self.valid())
        else:
            self.draft = services.check_server(server=self.get_object())

    def reply(self, status: int = 200) -> Response:
        server = get_object_or_404(self.get_queryset(), id=self.draft.server.id)
        return Response(McpServerSerializer(server).data, status=status)

    def create(self, request: ApiRequest) -> Response:
        services.save_server(draft=self.draft)
        return self.reply(201)

    def update(self, request: ApiRequest, slug: str) -> Response:
        server, changes = self.get_object(), self.valid(partial=request.method == "PATCH")
        self.draft = services.prepare_server(
            team=request.team, by=request.member.user, server=server, **changes
        )
        services.save_server(draft=self.draft)
        return self.reply()

    def partial_update(self, request: ApiRequest, slug: str) -> Response:
        return self.update(request, slug)

    def destroy(self, request: ApiRequest, slug: str) -> Response:
        services.delete_server(server=self.get_object(), by=request.member.user)
        return Response(status=204)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def refresh(self, request: ApiRequest, slug: str) -> Response:
        """Connects again, and stores the list of tools."""
        services.save_check(draft=self.draft)
        return self.reply()


@extend_schema(parameters=[OpenApiParameter("slug", str, "path")])
class McpToolViewSet(TeamViewSet):
    """A server's tools. An owner rates one by its `risk` and `effect`; null restores the default."""

    queryset = McpTool.objects.filter(listed=True)
    serializer_class = McpToolSerializer
    team_field = "server__team"
    lookup_field = ordering = "name"
    write_role = Role.OWNER

    def entries(self) -> list[Entry]:
        return catalog(get_object_or_404(McpServer, team=self.request.team, slug=self.kwargs["slug"]))

    def entry(self, name: str) -> Entry:
        for entry in self.entries():
            if entry.name == name:
                return entry
        raise Http404

    def list(self, request: ApiRequest, slug: str) -> Response:
        entries = {entry.tool.id: entry for entry in self.entries()}
        page: Any = self.paginate_queryset(self.get_queryset().filter(id__in=entries))
        return self.get_paginated_response(
            McpToolSerializer([entries[row.id] for row in page], many=True).data
        )

    def retrieve(self, request: ApiRequest, slug: str, name: str) -> Response:
        return Response(McpToolSerializer(self.entry(name)).data)

    @extend_schema(request=RatingSerializer)
    def partial_update(self, request: ApiRequest, slug: str, name: str) -> Response:
        tool = self.entry(name).tool
        changes = self.valid(RatingSerializer, partial=True)
        risk, effect = changes.get("risk", tool.risk), changes.get("effect", tool.effect)
        services.rate_tool(tool=tool, risk=risk, effect=effect or "")
        return self.retrieve(request, slug, name)
