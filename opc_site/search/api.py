from dataclasses import asdict
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.response import Response

from opc_site import limits
from opc_site.search.kinds import KINDS, search
from opc_site.teams.api.base import ApiRequest, TeamView


class Query(serializers.Serializer):
    q = serializers.CharField(max_length=limits.SEARCH_CHARACTERS)
    limit = serializers.IntegerField(min_value=1, max_value=limits.SEARCH_RESULTS, default=10)

    @classmethod
    def read(cls, request: ApiRequest) -> dict[str, Any]:
        asked = cls(data=request.query_params)
        asked.is_valid(raise_exception=True)
        return asked.validated_data


class KindQuery(Query):
    kind = serializers.CharField(default="", allow_blank=True, help_text="All kinds, if left out.")

    def validate_kind(self, kind: str) -> str:
        names = [each.name for each in KINDS]
        if kind and kind not in names:
            raise ValidationError(_("Choose among: %s.") % ", ".join(names))
        return kind


class HitSerializer(serializers.Serializer):
    kind = serializers.CharField()
    id = serializers.CharField(
        help_text="What the kind's own routes call it. For a file, its newest version."
    )
    title = serializers.CharField()
    excerpt = serializers.CharField()
    within = serializers.CharField(help_text="The title of the session, or the place in the document.")
    url = serializers.CharField(help_text="The path of its page.")


class Search(TeamView):
    """What has every word of `q`: up to `limit` of each kind, newest first."""

    @extend_schema(
        parameters=[KindQuery], responses=inline_serializer("Hits", {"results": HitSerializer(many=True)})
    )
    def get(self, request: ApiRequest) -> Response:
        asked = KindQuery.read(request)
        groups = search(team=request.team, query=asked["q"], limit=asked["limit"], kind=asked["kind"])
        hits = [{"kind": group.kind.name, **asdict(hit)} for group in groups for hit in group.hits]
        return Response({"results": hits})
