"""The board page, the work item page, and the previews of a delivery's files."""

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from company.models import WorkItem
from company.pages.controls import CONTROLS
from company.pages.forms import ControlForm
from company.pages.live import LiveBoard, LiveItem, RunPage
from opc_site.engine.models import Run
from opc_site.engine.pages.forms import MessageForm
from opc_site.engine.records.lookups import team_session
from opc_site.engine.records.previews import preview
from opc_site.teams.access import TeamRequest, team_page
from opc_site.tools.workspace import Workspace


@team_page()
def board(request: TeamRequest, run_id: str) -> HttpResponse:
    run = get_object_or_404(Run.objects.select_related("session"), team=request.team, id=run_id)
    return _show(request, "company/board.html", run, LiveBoard.of(run, request.GET))


@team_page()
def work_item(request: TeamRequest, item_id: str) -> HttpResponse:
    return item_response(request, team_item(request, item_id), MessageForm())


def item_response(
    request: TeamRequest, item: WorkItem, comment: MessageForm, *, status: int = 200
) -> HttpResponse:
    live = LiveItem.of(item.run, request.GET, item=item.id)
    forms = [ControlForm(control) for control in CONTROLS.values()]
    return _show(request, "company/item.html", item.run, live, status, comment=comment, control_forms=forms)


@team_page()
def file_preview(request: TeamRequest, session_id: str) -> HttpResponse:
    session, path = team_session(request, session_id), request.GET.get("path", "")
    try:
        shown = preview(Workspace(session.id), path)
    except FileNotFoundError:
        raise Http404 from None
    context = {"preview": shown, "name": path, "download": reverse("download-file", args=[session.id, path])}
    return render(request, "records/preview.html", context)


def team_item(request: TeamRequest, item_id: str) -> WorkItem:
    items = WorkItem.objects.select_related("run__session", "turn")
    return get_object_or_404(items, run__team=request.team, id=item_id)


def _show(
    request: TeamRequest, template: str, run: Run, live: RunPage, status: int = 200, **more: object
) -> HttpResponse:
    if (context := live.context(run)) is None:
        raise Http404
    page = {"session": run.session, "live": live, "member": request.member}
    return render(request, template, context | page | more, status=status)
