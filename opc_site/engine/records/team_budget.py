from datetime import UTC, datetime, time

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from opc_site.engine.funding import month_so_far, set_team_budget
from opc_site.engine.models import LIVE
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
    runs, began = request.team.runs.filter(cost_usd=None), datetime.combine(budget.month, time.min, UTC)
    unpriced = runs.filter(status__in=LIVE).exists() or runs.filter(finished_at__gte=began).exists()
    context = {"form": form, "budget": budget, "unpriced": unpriced}
    return render(request, "records/team_budget.html", context, status=400 if form.errors else 200)
