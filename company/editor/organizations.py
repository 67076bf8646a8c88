"""The pages of a team's organizations."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Prefetch
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from company.editor.forms import NewOrganizationForm, SettingsForm
from company.editor.reorganizing import change_organization, found_organization, read_plan
from company.grants.granting import count_without_tools
from company.models import Organization, Role
from company.organizations import delete_organization, organizations_of
from company.pages.chart import draw_chart
from opc_site.teams.access import TeamRequest, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.idempotency import once
from opc_site.teams.models import Role as TeamRole
from opc_site.text import storable

PAGE_SIZE = 30
ROLES_PREVIEWED = 8
ROLES_SEEN_AT_A_GLANCE = 15
ROLES_FOUND = 20


@team_page()
def organization_list(request: TeamRequest) -> HttpResponse:
    first_roles = Role.objects.select_related("agent").defer("responsibility", "agent__instructions")
    organizations = (
        organizations_of(request.team)
        .annotate(size=Count("chart__roles"))
        .select_related("chart")
        .prefetch_related(Prefetch("chart__roles", first_roles[:ROLES_PREVIEWED], to_attr="first_roles"))
        .order_by(Lower("name"), "id")
    )
    page = Paginator(organizations, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "company/organizations.html", {"page": page})


@team_page()
def organization_detail(request: TeamRequest, slug: str) -> HttpResponse:
    organization = find_organization(request, slug)
    context = chart_context(organization, chosen=request.GET.get("role", ""))
    query = storable(request.GET.get("q", ""))[:200].strip()
    found = [role for role in organization.chart.roles.all() if query and _matches(role, query)]
    context |= {"query": query, "found": found[:ROLES_FOUND], "more": len(found[ROLES_FOUND:])}
    context["without_tools"] = count_without_tools(organization)
    return render(request, "company/organization.html", context)


@team_page(role=TeamRole.MEMBER)
@once
def new_organization(request: TeamRequest) -> HttpResponse:
    form = NewOrganizationForm(request.POST or None, team=request.team)
    if form.is_valid():
        with errors_on(form):
            organization = found_organization(team=request.team, plan=form.plan())
            messages.success(request, _("Organization created."))
            return redirect("organization", organization.slug)
    return render(
        request, "company/organization_new.html", {"form": form}, status=400 if form.errors else 200
    )


@team_page(role=TeamRole.MEMBER)
def organization_settings(request: TeamRequest, slug: str) -> HttpResponse:
    organization = find_organization(request, slug)
    form = SettingsForm(request.POST or None, plan=read_plan(organization))
    if form.is_valid():
        with errors_on(form):
            change_organization(organization=organization, changes=form.changes())
            messages.success(request, _("Changes saved."))
            return redirect("organization", slug)
    context = {"form": form, "organization": organization}
    return render(request, "company/organization_settings.html", context, status=400 if form.errors else 200)


@team_page(role=TeamRole.MEMBER)
@require_POST
@once
def duplicate(request: TeamRequest, slug: str) -> HttpResponse:
    plan = read_plan(find_organization(request, slug))
    name = f"{plan['name'][:180]} (copy)"
    copy = found_organization(team=request.team, plan=plan | {"name": name})
    messages.success(request, _("This is the copy. Rename it in its settings."))
    return redirect("organization", copy.slug)


@team_page(role=TeamRole.MEMBER)
@require_POST
def delete(request: TeamRequest, slug: str) -> HttpResponse:
    delete_organization(organization=(organization := find_organization(request, slug)))
    messages.success(request, _("%(name)s was deleted.") % {"name": organization.name})
    return redirect("organizations")


def find_organization(request: TeamRequest, slug: str) -> Organization:
    organizations = organizations_of(request.team).select_related("chart")
    return get_object_or_404(organizations.prefetch_related("chart__roles__agent"), slug=slug)


def chart_context(organization: Organization, *, chosen: str) -> dict[str, Any]:
    roles = {role.slug: role for role in organization.chart.roles.all()}
    details = {
        slug: {
            "shares_agent": role.reports_to and roles[role.reports_to].agent_id == role.agent_id,
            "also": [roles[other].title for other in role.may_delegate_to],
        }
        for slug, role in roles.items()
    }
    return {
        "organization": organization,
        "chart": draw_chart(list(roles.values()), details=details, reveal=[chosen]),
        "chosen": chosen,
        "size": len(roles),
        "searchable": len(roles) > ROLES_SEEN_AT_A_GLANCE,
    }


def _matches(role: Role, query: str) -> bool:
    text = f"{role.title} {role.slug} {role.agent.name}".casefold()
    return all(word in text for word in query.casefold().split())
