from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Prefetch
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from opc_site.agents import skills
from opc_site.agents.models import Agent, Skill
from opc_site.knowledge.skills.uploads import save_skill_file
from opc_site.teams.api.base import ApiRequest, TeamViewSet
from opc_site.teams.api.codec import JsonParser
from opc_site.teams.api.fields import TeamSlugField

AGENTS = Agent.objects.filter(deleted=False).defer("instructions").order_by("slug")


class SkillSerializer(serializers.Serializer):
    name = serializers.SlugField(max_length=100, allow_unicode=True)
    description = serializers.CharField(max_length=4000, default="", allow_blank=True)
    instructions = serializers.CharField()
    agents = TeamSlugField(many=True, queryset=AGENTS, required=False)
    updated_at = serializers.DateTimeField(read_only=True)

    def validate_name(self, name: str) -> str:
        if self.instance and name != self.instance.name:
            raise ValidationError(_("A skill's name cannot change. Create another skill instead."))
        return name


class SkillFileSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="A SKILL.md.")


class SkillViewSet(ListModelMixin, RetrieveModelMixin, TeamViewSet):
    """The team's skills, and the agents that have each."""

    queryset = Skill.objects.prefetch_related(Prefetch("agents", AGENTS))
    serializer_class = SkillSerializer
    parser_classes = [JsonParser, MultiPartParser]
    lookup_field = ordering = "name"

    @extend_schema(request={"application/json": SkillSerializer, "multipart/form-data": SkillFileSerializer})
    def create(self, request: ApiRequest) -> Response:
        """A file replaces a skill of the same name, whose agents keep it."""
        if request.FILES:
            return self.shown(save_skill_file(team=request.team, **self.valid(SkillFileSerializer)), 201)
        return self.shown(skills.save_skill(team=request.team, replace=False, **self.valid()), 201)

    def partial_update(self, request: ApiRequest, name: str) -> Response:
        skill = self.get_object()
        held: dict[str, Any] = {field: getattr(skill, field) for field in skills.SkillFields.__annotations__}
        return self.shown(
            skills.save_skill(team=request.team, **held | self.valid(instance=skill, partial=True))
        )

    def destroy(self, request: ApiRequest, name: str) -> Response:
        skills.delete_skill(skill=self.get_object())
        return Response(status=204)

    def shown(self, skill: Skill, status: int = 200) -> Response:
        return Response(SkillSerializer(self.get_queryset().get(id=skill.id)).data, status=status)
