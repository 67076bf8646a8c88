"""The admin's action that gives tools to the agents of organizations."""

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from company.grants.forms import GrantForm
from company.grants.granting import grant_tools, staff_of
from company.grants.views import summary
from company.models import Organization
from opc_site.teams.form_errors import errors_on


@admin.action(description=_("Give tools to the agents of selected organizations"), permissions=["view"])
def give_tools(
    model_admin: admin.ModelAdmin, request: HttpRequest, rows: QuerySet[Organization]
) -> HttpResponse | None:
    if not request.user.has_perm("agents.change_agent"):
        raise PermissionDenied
    if len(teams := {row.team for row in rows}) != 1:
        messages.error(request, _("Choose organizations of one team."))
        return None
    team, staff = teams.pop(), [agent.slug for row in rows for agent in staff_of(row)]
    form = GrantForm(request.POST if "step" in request.POST else None, team=team, initial={"agents": staff})
    if form.is_valid():
        with errors_on(form):
            messages.success(request, summary(grant_tools(team=team, by=None, **form.cleaned_data)))
            return None
    context = {"title": _("Give tools"), "form": form, "rows": rows}
    return render(request, "admin/company/give_tools.html", admin.site.each_context(request) | context)
