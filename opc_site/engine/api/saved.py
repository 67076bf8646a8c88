from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.response import Response

from opc_site.engine.api.base import EngineView
from opc_site.engine.models import SavedSettings
from opc_site.engine.saved import delete_saved, save_settings
from opc_site.teams.api.base import ApiRequest, TeamViewSet


class SavedSettingsSerializer(serializers.Serializer):
    slug = serializers.SlugField(max_length=100)
    name = serializers.CharField(max_length=200, default="", allow_blank=True, help_text="Else the slug.")
    description = serializers.CharField(max_length=500, default="", allow_blank=True)
    is_default = serializers.BooleanField(default=False)
    settings = serializers.DictField(help_text="What creating a session of this mode takes.")


class SavedSettingsViewSet(ListModelMixin, RetrieveModelMixin, EngineView, TeamViewSet):
    """A session's settings under a name. Create a session from them with `saved`."""

    mode: str
    queryset = SavedSettings.objects.all()
    serializer_class = SavedSettingsSerializer
    lookup_field = ordering = "slug"

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().filter(mode=self.mode)

    def create(self, request: ApiRequest) -> Response:
        return Response(self._save(self.valid()), status=201)

    def update(self, request: ApiRequest, slug: str) -> Response:
        saved = self.get_object()
        return Response(self._save(self.valid(), replacing=saved))

    def partial_update(self, request: ApiRequest, slug: str) -> Response:
        saved = self.get_object()
        values = {**SavedSettingsSerializer(saved).data, **self.valid(partial=True)}
        return Response(self._save(values, replacing=saved))

    def destroy(self, request: ApiRequest, slug: str) -> Response:
        delete_saved(saved=self.get_object())
        return Response(status=204)

    def _save(self, values: dict[str, Any], replacing: SavedSettings | None = None) -> dict[str, Any]:
        values["name"] = values["name"] or values["slug"]
        saved = save_settings(team=self.request.team, mode=self.mode, replacing=replacing, **values)
        return SavedSettingsSerializer(saved).data
