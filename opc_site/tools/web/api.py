from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from opc_site.teams.api.base import ApiRequest, TeamView, TeamViewSet
from opc_site.teams.models import Role
from opc_site.tools.models import SearchProvider, WebSearch
from opc_site.tools.web import services


class WebSearchSerializer(serializers.Serializer):
    provider = serializers.ChoiceField(SearchProvider.choices)
    url = serializers.CharField(required=False, allow_blank=True)
    key = serializers.CharField(required=False, allow_blank=True, write_only=True)
    has_key = serializers.SerializerMethodField()

    def get_has_key(self, setting: WebSearch) -> bool:
        return bool(setting.encrypted_key)


class SearchTrialSerializer(serializers.Serializer):
    ok = serializers.BooleanField()
    detail = serializers.CharField()


class WebSearchDetail(TeamView):
    """The provider behind `web_search`. 404 while there is none."""

    serializer_class = WebSearchSerializer
    write_role = Role.OWNER

    def get(self, request: ApiRequest) -> Response:
        return Response(WebSearchSerializer(get_object_or_404(WebSearch, team=request.team)).data)

    def put(self, request: ApiRequest) -> Response:
        services.save_web_search(setting=services.prepare_web_search(team=request.team, **self.valid()))
        return self.get(request)

    def delete(self, request: ApiRequest) -> Response:
        services.remove_web_search(team=request.team)
        return Response(status=204)


class WebSearchTrial(TeamViewSet):
    """Runs one real search."""

    serializer_class = SearchTrialSerializer
    write_role = Role.OWNER

    def prepare(self, request: ApiRequest) -> None:
        self.ok, self.said = services.try_web_search(team=request.team)

    @extend_schema(request=None)
    def run(self, request: ApiRequest) -> Response:
        return Response({"ok": self.ok, "detail": self.said})
