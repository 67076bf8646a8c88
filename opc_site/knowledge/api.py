from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from opc_site.knowledge import services
from opc_site.knowledge.models import Document
from opc_site.knowledge.uploads import read_upload
from opc_site.search.api import Query
from opc_site.teams.api.base import ApiRequest, TeamViewSet
from opc_site.teams.api.codec import JsonParser


class ListedDocumentSerializer(serializers.Serializer):
    id = serializers.CharField(read_only=True)
    title = serializers.CharField(max_length=255)
    file_name = serializers.CharField(read_only=True, help_text="Empty for a note.")
    size = serializers.IntegerField(read_only=True, help_text="Bytes of text.")
    updated_at = serializers.DateTimeField(read_only=True)


class DocumentSerializer(ListedDocumentSerializer):
    text = serializers.CharField()


class DocumentFileSerializer(serializers.Serializer):
    file = serializers.FileField()
    title = serializers.CharField(max_length=255, default="", help_text="The file's name, if left out.")


class PassageSerializer(serializers.Serializer):
    document = serializers.CharField(source="document_id")
    title = serializers.CharField()
    place = serializers.CharField(help_text="Its page, sheet or heading.")
    text = serializers.CharField()
    url = serializers.CharField(help_text="The path of the page that shows it.")


class DocumentViewSet(ListModelMixin, RetrieveModelMixin, TeamViewSet):
    """The team's notes and uploaded documents, newest first."""

    queryset = Document.objects.all()
    parser_classes = [JsonParser, MultiPartParser]
    lookup_field = "id"
    ordering = "-id"

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().defer("text")

    def get_serializer_class(self) -> Any:
        return ListedDocumentSerializer if self.action == "list" else DocumentSerializer

    def prepare(self, request: ApiRequest) -> None:
        if self.action == "create" and request.FILES:
            given = self.valid(DocumentFileSerializer)
            if len(request.FILES.getlist("file")) > 1:
                raise ValidationError({"file": _("Send one file in each request.")})
            self.title, self.upload = given["title"], read_upload(given["file"])

    @extend_schema(
        request={"application/json": DocumentSerializer, "multipart/form-data": DocumentFileSerializer},
        responses={201: ListedDocumentSerializer},
    )
    def create(self, request: ApiRequest) -> Response:
        """A note, or a file. A file replaces an earlier one of the same name."""
        team, by = request.team, request.member.user
        if request.FILES:
            document = services.save_upload(team=team, upload=self.upload, title=self.title, by=by)
        else:
            document = services.create_note(team=team, by=by, **self.valid())
        return Response(ListedDocumentSerializer(document).data, status=201)

    def partial_update(self, request: ApiRequest, id: str) -> Response:
        changed = services.update_document(
            document=self.get_object(), by=request.member.user, **self.valid(partial=True)
        )
        return Response(DocumentSerializer(changed).data)

    def destroy(self, request: ApiRequest, id: str) -> Response:
        services.delete_document(document=self.get_object())
        return Response(status=204)

    @extend_schema(
        parameters=[Query], responses=inline_serializer("Passages", {"results": PassageSerializer(many=True)})
    )
    @action(detail=False)
    def search(self, request: ApiRequest) -> Response:
        """The passages that an agent would be given, best first."""
        asked = Query.read(request)
        passages = services.search_knowledge(team_id=request.team.id, query=asked["q"], limit=asked["limit"])
        return Response({"results": PassageSerializer(passages, many=True).data})
