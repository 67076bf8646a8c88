from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from opc_site.engine.funding import month_so_far, set_team_budget
from opc_site.engine.records.forms import TeamBudgetForm
from opc_site.teams.access import TeamRequest, role_too_low, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.models import Role


@team_page()
def team_budget(request: TeamRequest) -> HttpResponse:
    posted = request.method == "POST"
    if posted and not request.member.is_owner:
        return role_too_low(request, Role.OWNER)
    budget = month_so_far(request.team)
    initial = {name: getattr(budget, name) for name in TeamBudgetForm.base_fields}
    form = TeamBudgetForm(request.POST if posted else None, initial=initial)
    if form.is_valid():
        with errors_on(form):
            set_team_budget(team=request.team, **form.cleaned_data)
            messages.success(request, _("Budget saved."))
            return redirect("team-budget")
    this_month = Q(finished_at=None) | Q(finished_at__date__gte=budget.month)
    unpriced = request.team.runs.filter(this_month, cost_usd=None).exists()
    context = {"form": form, "budget": budget, "unpriced": unpriced}
    return render(request, "records/team_budget.html", context, status=400 if form.errors else 200)
