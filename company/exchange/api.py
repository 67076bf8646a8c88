from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from company.exchange.exporting import CONTENT_TYPE, export_yaml
from company.exchange.importing import Existing, import_bundle
from company.exchange.reading import read_source
from company.exchange.sources import Source
from company.exchange.views import yaml_download
from opc_site.teams.api.base import ApiRequest, TeamView, TeamViewSet


class ImportRequestSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="Markdown, YAML or a zip. It can be given several times.")
    existing = serializers.ChoiceField(
        Existing.choices, default=Existing.KEEP, help_text="Where the team has something else under a slug."
    )
    dry_run = serializers.BooleanField(default=False, help_text="Answers the same, and writes nothing.")


class ImportReportSerializer(serializers.Serializer):
    agents = serializers.ListField(child=serializers.CharField(), help_text="All that it found, new or not.")
    organizations = serializers.ListField(child=serializers.CharField())
    skills = serializers.ListField(child=serializers.CharField())
    warnings = serializers.ListField(child=serializers.CharField())


class ExportQuerySerializer(serializers.Serializer):
    agent = serializers.ListField(child=serializers.SlugField(), default=list)
    organization = serializers.ListField(child=serializers.SlugField(), default=list)


class Import(TeamViewSet):
    """Imports agents and organizations: all of them, or none. It grants no tools."""

    serializer_class = ImportRequestSerializer
    parser_classes = [MultiPartParser]

    def prepare(self, request: ApiRequest) -> None:
        self.choices = self.valid()
        del self.choices["file"]
        source = Source()
        for upload in request.FILES.getlist("file"):
            source.add_file(upload.name or "", upload)
        self.bundle = read_source(source)

    @extend_schema(responses=ImportReportSerializer)
    def create(self, request: ApiRequest) -> Response:
        report = import_bundle(team=request.team, bundle=self.bundle, **self.choices)
        return Response(report.as_json() | {"skills": [entry.slug for entry in report.skills.values()]})


class Export(TeamView):
    """The agents and organizations named, or else all, as YAML. An organization brings its agents."""

    @extend_schema(parameters=[ExportQuerySerializer], responses={(200, CONTENT_TYPE): OpenApiTypes.BINARY})
    def get(self, request: ApiRequest) -> StreamingHttpResponse:
        query = ExportQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        named = query.validated_data
        text = export_yaml(team=request.team, agents=named["agent"], organizations=named["organization"])
        return yaml_download(text, name=request.team.slug)
