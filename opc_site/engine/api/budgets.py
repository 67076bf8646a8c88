from typing import Any

from rest_framework import serializers
from rest_framework.response import Response

from opc_site.engine.api.base import EngineView
from opc_site.engine.funding import month_so_far, set_team_budget
from opc_site.teams.api.base import ApiRequest
from opc_site.teams.models import Role


class TeamBudgetSerializer(serializers.Serializer):
    budget_tokens = serializers.IntegerField(allow_null=True, min_value=1, help_text="Null is no limit.")
    budget_usd = serializers.DecimalField(18, 9, allow_null=True, help_text="Null is no limit.")
    month = serializers.DateField(read_only=True)
    spent_tokens = serializers.IntegerField(read_only=True)
    spent_usd = serializers.FloatField(read_only=True)


class MonthlyBudget(EngineView):
    """The team's limits for each calendar month, in UTC, and what it has spent in this one."""

    serializer_class = TeamBudgetSerializer
    write_role = Role.OWNER

    def get(self, request: ApiRequest) -> Response:
        return Response(TeamBudgetSerializer(month_so_far(request.team)).data)

    def put(self, request: ApiRequest) -> Response:
        return Response(TeamBudgetSerializer(set_team_budget(team=request.team, **self.valid())).data)

    def patch(self, request: ApiRequest) -> Response:
        budget = month_so_far(request.team)
        limits: dict[str, Any] = {"budget_tokens": budget.budget_tokens, "budget_usd": budget.budget_usd}
        budget = set_team_budget(team=request.team, **(limits | self.valid(partial=True)))
        return Response(TeamBudgetSerializer(budget).data)
