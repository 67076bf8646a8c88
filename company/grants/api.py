from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from company.grants.granting import grant_tools
from opc_site import limits
from opc_site.teams.api.base import ApiRequest, TeamViewSet


class ToolGrantSerializer(serializers.Serializer):
    agents = serializers.ListField(
        child=serializers.SlugField(max_length=100), allow_empty=False, max_length=limits.IMPORT_AGENTS
    )
    tools = serializers.ListField(
        child=serializers.CharField(max_length=200), allow_empty=False, max_length=1000
    )
    revoke = serializers.BooleanField(default=False, help_text="Takes the tools away instead.")
    dry_run = serializers.BooleanField(default=False, help_text="Answers the same, and writes nothing.")


class ToolChangesSerializer(serializers.Serializer):
    changed = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()),
        help_text="For each tool, the agents that gained or lost it.",
    )


class ToolGrants(TeamViewSet):
    """Gives tools to many agents: to all of them, or none. A tool above R1 takes an owner."""

    serializer_class = ToolGrantSerializer

    @extend_schema(responses=ToolChangesSerializer)
    def create(self, request: ApiRequest) -> Response:
        changed = grant_tools(team=request.team, by=request.member, **self.valid())
        slugs = {name: sorted(agent.slug for agent in agents) for name, agents in changed.items()}
        return Response({"changed": slugs})
