"""The pages of a session's files."""

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from opc_site import limits
from opc_site.engine.files import upload_file
from opc_site.engine.models import Session
from opc_site.engine.records import folders
from opc_site.engine.records.lookups import team_session
from opc_site.engine.records.previews import preview
from opc_site.engine.records.versions import deleted_paths, last_versions, versions_of
from opc_site.teams.access import TeamRequest, role_too_low, team_page
from opc_site.teams.models import Role
from opc_site.text import storable
from opc_site.tools.workspace import Workspace
from opc_site.tools.workspace.workspace import File
from opc_site.ui.uploads import save_each

FILES_A_PAGE = 100
VERSIONS_A_PAGE = 20


@team_page()
def file_list(request: TeamRequest, session_id: str) -> HttpResponse:
    session = team_session(request, session_id)
    if request.method == "POST":
        return _upload(request, session) if request.member.can_write else role_too_low(request, Role.MEMBER)
    files = Workspace(session.id).list()
    present = {file.path for file in files}
    deleted = [File(path, 0) for path in deleted_paths(session) if path not in present]
    query, folder = (storable(request.GET.get(name, ""))[:1000] for name in ("q", "folder"))
    if show_deleted := "deleted" in request.GET:
        entries = folders.matching(deleted, "")
    elif query.strip():
        entries, folder = folders.matching(files, query), ""
    else:
        entries = folders.in_folder(files, folder)
    page = Paginator(entries, FILES_A_PAGE).get_page(request.GET.get("page"))
    last = {each.path: each for each in last_versions(session, path__in=[entry.path for entry in page])}
    context = {
        "session": session,
        "tab": "files",
        "page": page,
        "rows": [(entry, last.get(entry.path)) for entry in page],
        "trail": folders.trail(folder),
        "query": query,
        "count": len(files),
        "size": sum(file.size for file in files),
        "deleted": len(deleted),
        "show_deleted": show_deleted,
    }
    return render(request, "records/files.html", context)


def _upload(request: TeamRequest, session: Session) -> HttpResponse:
    save_each(
        request,
        lambda file: upload_file(
            session=session, name=file.name or "", chunks=file.chunks(), by=request.user
        ),
    )
    return redirect("session-files", session.id)


@team_page()
def file_detail(request: TeamRequest, session_id: str, path: str) -> HttpResponse:
    """The file as it is now or, with `?version=`, what that version changed."""
    session = team_session(request, session_id)
    workspace, versions = Workspace(session.id), versions_of(session).filter(path=storable(path))
    shown = chosen = None
    if "version" in request.GET:
        chosen = get_object_or_404(versions, id=storable(request.GET["version"]))
    else:
        try:
            shown = preview(workspace, path)
        except FileNotFoundError:
            if not versions.exists():
                raise Http404 from None
    page = Paginator(versions, VERSIONS_A_PAGE).get_page(request.GET.get("page"))
    folder, _slash, name = path.rpartition("/")
    context = {
        "session": session,
        "tab": "files",
        "path": path,
        "name": name,
        "trail": folders.trail(folder),
        "preview": shown,
        "as_text": "source" in request.GET,
        "page": page,
        "chosen": chosen,
        "changes": chosen and workspace.diff(chosen.before, chosen.after, path),
        "kept_bytes": limits.UPLOAD_BYTES,
    }
    return render(request, "records/file.html", context)
