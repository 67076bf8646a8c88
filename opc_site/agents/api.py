from typing import Any

from django.core.exceptions import ValidationError
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.response import Response

from opc_site.agents import services
from opc_site.agents.models import Agent, Effort
from opc_site.agents.runners import RUNNER_HELP
from opc_site.teams.api.base import ApiRequest, TeamViewSet


class OptionalText(serializers.CharField):
    """Missing, null and blank all mean none."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(default="", allow_blank=True, allow_null=True, **kwargs)

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation(data) or ""


class AgentSerializer(serializers.Serializer):
    slug = serializers.SlugField(max_length=100)
    name = OptionalText(max_length=200, help_text="The slug, if left out.")
    description = OptionalText(max_length=500)
    instructions = serializers.CharField()
    model = OptionalText(max_length=200, help_text="`provider:name`. Blank is the team's default.")
    fallback_model = OptionalText(max_length=200)
    reasoning_effort = serializers.ChoiceField(Effort.choices, default="", allow_blank=True)
    tools = serializers.ListField(child=serializers.CharField(max_length=200), default=list, max_length=1000)
    runner = OptionalText(max_length=100, help_text=format_lazy("{} `native` if blank.", RUNNER_HELP))
    created_at = serializers.DateTimeField(read_only=True)

    def validate_slug(self, slug: str) -> str:
        if self.instance and slug != self.instance.slug:
            raise ValidationError(_("A slug cannot change. Create another agent instead."))
        return slug

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if self.instance:
            attrs.pop("slug", None)
        return attrs


class AgentViewSet(ListModelMixin, RetrieveModelMixin, TeamViewSet):
    """The team's agents. Giving one a tool above R1 takes an owner."""

    queryset = Agent.objects.filter(deleted=False)
    serializer_class = AgentSerializer
    lookup_field = ordering = "slug"

    def create(self, request: ApiRequest) -> Response:
        agent = services.create_agent(team=request.team, by=request.member, **self.valid())
        return Response(AgentSerializer(agent).data, status=201)

    def update(self, request: ApiRequest, slug: str, partial: bool = False) -> Response:
        agent = self.get_object()
        services.update_agent(agent=agent, by=request.member, **self.valid(instance=agent, partial=partial))
        return Response(AgentSerializer(agent).data)

    def partial_update(self, request: ApiRequest, slug: str) -> Response:
        return self.update(request, slug, partial=True)

    def destroy(self, request: ApiRequest, slug: str) -> Response:
        services.delete_agent(agent=self.get_object())
        return Response(status=204)
