"""Import and export in the admin, where an operator chooses the team."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from company.exchange.exporting import export_yaml
from company.exchange.forms import ConfirmForm, UploadForm
from company.exchange.importing import import_bundle
from company.exchange.previews import preview, summary
from company.exchange.views import yaml_download
from opc_site.teams.form_errors import errors_on
from opc_site.teams.models import Team

MODELS = [("agents", "agent"), ("agents", "skill"), ("company", "organization")]


class TeamForm(forms.Form):
    team = forms.ModelChoiceField(Team.objects.order_by("name"), label=_("Team"))


def exchange(request: HttpRequest) -> HttpResponseBase:
    step = request.POST.get("step")
    verbs = ["view"] if step in (None, "export") else ["add", "change"]
    if not request.user.has_perms([f"{app}.{verb}_{model}" for app, model in MODELS for verb in verbs]):
        raise PermissionDenied
    choice = TeamForm(request.POST or None)
    upload = UploadForm(request.POST, request.FILES) if step == "preview" else UploadForm()
    context: dict[str, Any] = {"title": _("Import and export"), "choice": choice, "form": upload}
    if choice.is_valid():
        team = choice.cleaned_data["team"]
        with errors_on(choice):
            if step == "export":
                return yaml_download(export_yaml(team=team), name=team.slug)
            if step == "import":
                report = import_bundle(**ConfirmForm(request.POST).confirmed(team))
                messages.success(request, summary(report))
                listed = "company_organization" if report.organizations else "agents_agent"
                return redirect(f"admin:{listed}_changelist")
            if upload.is_valid():
                context |= preview(upload.read(), team=team) | {"team": team}
    return render(request, "admin/company/exchange.html", admin.site.each_context(request) | context)
