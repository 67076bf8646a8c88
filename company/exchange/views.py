from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from company.exchange.exporting import CONTENT_TYPE, export_yaml
from company.exchange.forms import ConfirmForm, UploadForm
from company.exchange.importing import Outcome, import_bundle
from company.exchange.previews import preview, summary
from company.exchange.sources import IGNORED_FOLDERS, MARKDOWN, YAML, too_much_text
from company.grants.views import offer_tools
from company.organizations import organizations_of
from opc_site import limits
from opc_site.agents.services import agents_of
from opc_site.engine.records.downloads import attachment
from opc_site.teams.access import TeamRequest, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.idempotency import once
from opc_site.teams.models import Role


@team_page(role=Role.MEMBER)
def upload(request: TeamRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        with errors_on(form):
            return render(request, "exchange/preview.html", preview(form.read(), team=request.team))
    # For the script, which sends only what the server would read.
    context = {
        "form": form,
        "wanted": " ".join((*MARKDOWN, *YAML)),
        "ignored": " ".join(IGNORED_FOLDERS),
        "most_bytes": str(limits.IMPORT_TEXT_BYTES),
        "most_zip_bytes": str(limits.UPLOAD_BYTES),
        "most_files": str(limits.FORM_FILES),
        "too_large": str(too_much_text()),
    }
    return render(request, "exchange/upload.html", context, status=400 if form.errors else 200)


@team_page(role=Role.MEMBER)
@require_POST
@once
def confirm(request: TeamRequest) -> HttpResponse:
    report = import_bundle(**ConfirmForm(request.POST).confirmed(request.team))
    messages.success(request, summary(report))
    match list(report.organizations.values()), list(report.agents.values()):
        case [organization], _:
            return redirect("organization", organization.slug)
        case [], [agent]:
            return redirect("agent", agent.slug)
    offer_tools(request, [each.slug for each in report.agents.values() if each.outcome == Outcome.NEW])
    return redirect("organizations" if report.organizations else "agents")


@team_page()
def export_team(request: TeamRequest) -> StreamingHttpResponse:
    return yaml_download(export_yaml(team=request.team), name=request.team.slug)


@team_page()
def export_agent(request: TeamRequest, slug: str) -> StreamingHttpResponse:
    get_object_or_404(agents_of(request.team), slug=slug)
    return yaml_download(export_yaml(team=request.team, agents=[slug]), name=slug)


@team_page()
def export_organization(request: TeamRequest, slug: str) -> StreamingHttpResponse:
    get_object_or_404(organizations_of(request.team), slug=slug)
    return yaml_download(export_yaml(team=request.team, organizations=[slug]), name=slug)


def yaml_download(text: str, *, name: str) -> StreamingHttpResponse:
    return attachment(iter([text.encode()]), name=f"{name}.yaml", content_type=CONTENT_TYPE)
