"""Files on their way out: always as attachments, and a piece at a time."""

import os
from collections.abc import Iterator
from typing import BinaryIO

from django.db import connection
from django.http import Http404, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from opc_site.engine.exports import FORMATS, export_session
from opc_site.engine.records.lookups import team_session
from opc_site.engine.records.previews import image_type
from opc_site.teams.access import TeamRequest, team_page
from opc_site.text import storable
from opc_site.tools.workspace import Workspace, chunks_of, streamed
from opc_site.tools.workspace.uploads import MISLEADING

HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "Cache-Control": "private, no-cache",
}


@team_page()
def download_file(request: TeamRequest, session_id: str, path: str) -> StreamingHttpResponse:
    """The file as it is now or, with `?version=`, as that version left it."""
    session = team_session(request, session_id)
    workspace = Workspace(session.id)
    try:
        if "version" in request.GET:
            versions = session.file_versions.filter(path=storable(path))
            version = get_object_or_404(versions, id=storable(request.GET["version"]))
            file = workspace.open_version(version.after or version.before)
        else:
            file = workspace.open(path)
    except FileNotFoundError:
        raise Http404 from None
    return file_attachment(file, name=path.rpartition("/")[2])


@team_page()
def download_workspace(request: TeamRequest, session_id: str) -> StreamingHttpResponse:
    session = team_session(request, session_id)
    name = slugify(session.title, allow_unicode=True)[:60] or "workspace"
    return attachment(Workspace(session.id).zip(), name=f"{name}.zip", content_type="application/zip")


@team_page()
def download_session(request: TeamRequest, session_id: str, kind: str) -> StreamingHttpResponse:
    if kind not in FORMATS:
        raise Http404
    file, name = export_session(team_session(request, session_id), kind)
    return file_attachment(file, name=name)


def file_attachment(file: BinaryIO, *, name: str) -> StreamingHttpResponse:
    """Closes the file. Only a raster image keeps its type, so that a page can show it."""
    size = os.fstat(file.fileno()).st_size
    content_type = image_type(os.pread(file.fileno(), 16, 0)) or "application/octet-stream"
    response = attachment(_first_bytes(file, size), name=name, content_type=content_type)
    response["Content-Length"] = size
    return response


def attachment(chunks: Iterator[bytes], *, name: str, content_type: str) -> StreamingHttpResponse:
    # A slow download must not keep one of the pool's connections.
    if not connection.in_atomic_block:
        connection.close()
    disposition = content_disposition_header(True, MISLEADING.sub("_", name).replace("\\", "_"))
    headers = {**HEADERS, "Content-Disposition": disposition}
    return StreamingHttpResponse(streamed(chunks), content_type=content_type, headers=headers)


def _first_bytes(file: BinaryIO, size: int) -> Iterator[bytes]:
    """No more than the announced length, though a command may be adding to the file."""
    with file:
        for chunk in chunks_of(file):
            yield chunk[:size]
            if (size := size - len(chunk)) <= 0:
                return
