from django.contrib import admin

from opc_site.engine.admin.base import ServiceAdmin, ServiceForm
from opc_site.engine.funding import set_team_budget
from opc_site.engine.models import TeamBudget


class TeamBudgetForm(ServiceForm):
    def write(self) -> TeamBudget:
        return set_team_budget(team=self.instance.team, **self.cleaned_data)


@admin.register(TeamBudget)
class TeamBudgetAdmin(ServiceAdmin):
    form = TeamBudgetForm
    readonly_fields = ["team", "month", "spent_tokens", "spent_usd"]
    fields = [*readonly_fields, "budget_tokens", "budget_usd"]
    list_display = ["team", "month", "spent_tokens", "budget_tokens", "spent_usd", "budget_usd"]
    list_select_related = ["team"]
    search_fields = ["team__name", "team__slug"]
    ordering = ["team__name"]
