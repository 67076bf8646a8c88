"""A session's workspace."""

from collections.abc import Callable
from functools import partial
from posixpath import basename
from typing import Any, BinaryIO

from django.core.exceptions import ValidationError
from django.http import Http404, StreamingHttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from opc_site import limits
from opc_site.engine.api.base import InSession
from opc_site.engine.files import upload_file
from opc_site.engine.models import FileVersion
from opc_site.engine.records.downloads import attachment, file_attachment
from opc_site.errors import TooLarge
from opc_site.teams.api.base import ApiRequest, TeamViewSet
from opc_site.tools.workspace import Workspace
from opc_site.tools.workspace.uploads import safe_name

# Room for a multipart body's boundaries and headers.
ENVELOPE_BYTES = 64 * 1024
BYTES, ZIP = "*/*", "application/zip"


def download(open_file: Callable[[], BinaryIO], *, path: str) -> StreamingHttpResponse:
    try:
        return file_attachment(open_file(), name=basename(path))
    except FileNotFoundError:
        raise Http404 from None


class FileSerializer(serializers.Serializer):
    path = serializers.CharField()
    size = serializers.IntegerField()


class UploadSerializer(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True)


class FileViewSet(InSession, TeamViewSet):
    """The workspace's files, by path. An upload replaces a file of the same name, and keeps its version."""

    serializer_class = FileSerializer
    parser_classes = [MultiPartParser]
    ordering = "path"

    def list(self, request: ApiRequest, session_id: str) -> Response:
        return self.listing(Workspace(self.session.id).list())

    def initial(self, request: Any, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        length = request.META.get("CONTENT_LENGTH", "")
        if length.isdecimal() and int(length) > limits.UPLOAD_BYTES + ENVELOPE_BYTES:
            advice = _("A file can have at most %(limit)d MB. Split it, or upload a part.")
            raise TooLarge(advice % {"limit": limits.UPLOAD_BYTES // limits.MB})

    def prepare(self, request: ApiRequest) -> None:
        """Too slow for a transaction, and safe outside one: the same content again makes no version."""
        session, file = self.session, self.valid(UploadSerializer)["file"]
        if len(request.FILES.getlist("file")) > 1:
            raise ValidationError({"file": _("Send one file in each request.")})
        upload_file(session=session, name=file.name, chunks=file.chunks(), by=request.member.user)
        self.stored = {"path": safe_name(file.name), "size": file.size}

    @extend_schema(request=UploadSerializer)
    def create(self, request: ApiRequest, session_id: str) -> Response:
        return Response(self.stored, status=201)


class FileContent(InSession):
    """The file's bytes."""

    @extend_schema(responses={(200, BYTES): OpenApiTypes.BINARY})
    def get(self, request: ApiRequest, session_id: str, path: str) -> StreamingHttpResponse:
        return download(partial(Workspace(self.session.id).open, path), path=path)


class WorkspaceZip(InSession):
    """The whole workspace."""

    @extend_schema(responses={(200, ZIP): OpenApiTypes.BINARY})
    def get(self, request: ApiRequest, session_id: str) -> StreamingHttpResponse:
        return attachment(Workspace(self.session.id).zip(), name=f"{self.session.id}.zip", content_type=ZIP)


class VersionSerializer(serializers.ModelSerializer):
    agent = serializers.CharField(source="action.agent.slug", allow_null=True)
    uploaded_by = serializers.CharField(source="uploaded_by.username", allow_null=True)

    class Meta:
        model = FileVersion
        fields = read_only_fields = [
            *("id", "path", "size", "before", "after"),
            *("run", "action", "agent", "uploaded_by", "created_at"),
        ]


class VersionFilters(serializers.Serializer):
    path = serializers.CharField(required=False, trim_whitespace=False)
    run = serializers.CharField(required=False)


class VersionViewSet(InSession, TeamViewSet):
    """Each write to a file, by an action or an upload, newest first."""

    queryset = FileVersion.objects.select_related("action__agent", "uploaded_by").defer(
        "action__arguments", "action__result", "action__agent__instructions"
    )
    serializer_class = VersionSerializer
    ordering = "-id"

    @extend_schema(parameters=[VersionFilters])
    def list(self, request: ApiRequest, session_id: str) -> Response:
        return self.listing(self.get_queryset().filter(**self.query(VersionFilters)))

    @extend_schema(responses={(200, BYTES): OpenApiTypes.BINARY})
    @action(detail=True)
    def content(self, request: ApiRequest, session_id: str, id: str) -> StreamingHttpResponse:
        """The file's bytes after this write. A deletion has none."""
        version = self.get_object()
        return download(partial(Workspace(self.session.id).open_version, version.after), path=version.path)

    @extend_schema(responses=inline_serializer("Diff", {"diff": serializers.CharField()}))
    @action(detail=True)
    def diff(self, request: ApiRequest, session_id: str, id: str) -> Response:
        """What this write changed, as a unified diff, or a sentence on why there is none."""
        version = self.get_object()
        return Response(
            {"diff": Workspace(self.session.id).diff(version.before, version.after, version.path)}
        )
