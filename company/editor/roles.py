"""Editing an organization's roles, beside its chart."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from company.editor import reorganizing
from company.editor.forms import RoleForm
from company.editor.organizations import chart_context, find_organization
from company.models import Organization
from opc_site.teams.access import TeamRequest, role_too_low, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.idempotency import once
from opc_site.teams.models import Role as TeamRole


@team_page()
def edit_role(request: TeamRequest, slug: str, role: str) -> HttpResponse:
    if request.method == "POST" and not request.member.can_write:
        return role_too_low(request, TeamRole.MEMBER)
    organization = find_organization(request, slug)
    stored = {each["slug"]: each for each in reorganizing.read_plan(organization)["roles"]}
    if role not in stored and not request.POST:
        raise Http404
    # A role that was removed while its form was open gets the service's refusal, with the text kept.
    removed = {"slug": role, "reports_to": request.POST.get("reports_to")}
    form = _form(request, organization, stored.get(role, removed))
    if form.is_valid():
        with errors_on(form):
            reorganizing.change_role(organization=organization, slug=role, changes=form.changes())
            messages.success(request, _("Changes saved."))
            return _to_role(slug, role)
    return _beside_chart(request, organization, form, chosen=role)


@team_page(role=TeamRole.MEMBER)
@once
def add_role(request: TeamRequest, slug: str, role: str) -> HttpResponse:
    organization = find_organization(request, slug)
    if not request.POST and all(each.slug != role for each in organization.chart.roles.all()):
        raise Http404
    form = _form(request, organization, {"reports_to": role})
    if form.is_valid():
        with errors_on(form):
            added = reorganizing.add_role(organization=organization, fields=form.cleaned_data)
            messages.success(request, _("Role added."))
            return _to_role(slug, added)
    return _beside_chart(request, organization, form, chosen=role)


@team_page(role=TeamRole.MEMBER)
@require_POST
def remove_role(request: TeamRequest, slug: str, role: str) -> HttpResponse:
    reorganizing.remove_role(organization=find_organization(request, slug), slug=role)
    messages.success(request, _("Role removed."))
    return redirect("organization", slug)


def _form(request: TeamRequest, organization: Organization, role: dict[str, Any]) -> RoleForm:
    roles = list(organization.chart.roles.all())
    return RoleForm(request.POST or None, team=request.team, roles=roles, role=role)


def _beside_chart(
    request: TeamRequest, organization: Organization, form: RoleForm, *, chosen: str
) -> HttpResponse:
    role = next((each for each in organization.chart.roles.all() if each.slug == chosen), None)
    context = chart_context(organization, chosen=chosen) | {"form": form, "role": role}
    return render(request, "company/organization_role.html", context, status=400 if form.errors else 200)


def _to_role(slug: str, role: str) -> HttpResponse:
    return redirect(reverse("organization", args=[slug], query={"role": role}, fragment=f"org-role-{role}"))
