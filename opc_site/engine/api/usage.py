from django.core.exceptions import ValidationError
from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from opc_site.engine.api.base import EngineView
from opc_site.engine.usage import tables
from opc_site.engine.usage.period import Period, PeriodForm
from opc_site.engine.usage.report import FIELDS, approvals_of, usage_of
from opc_site.teams.api.base import ApiRequest

SESSIONS = 100


class PeriodQuery(serializers.Serializer):
    start = serializers.DateField(required=False, help_text="In UTC. By default, 29 days before the end.")
    end = serializers.DateField(required=False, help_text="Included. By default, today.")


class TableQuery(PeriodQuery):
    table = serializers.ChoiceField(tables.TABLES, default="day")


class FiguresSerializer(serializers.Serializer):
    calls = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cached_tokens = serializers.IntegerField()
    known_cost_usd = serializers.FloatField(help_text="Of the calls that had a price.")
    unpriced_calls = serializers.IntegerField()
    estimated_calls = serializers.IntegerField()
    cost_usd = serializers.FloatField(allow_null=True, help_text="Null if any call had no known price.")


class UsageRowSerializer(FiguresSerializer):
    key = serializers.CharField(help_text="A date, an agent's slug, a model or a session's id.")
    name = serializers.CharField()


class ApprovalsSerializer(serializers.Serializer):
    key = serializers.CharField(help_text="The agent's slug.")
    name = serializers.CharField()
    judged = serializers.IntegerField()
    first_pass = serializers.IntegerField()
    after_rework = serializers.IntegerField()
    unverified = serializers.IntegerField()
    first_pass_rate = serializers.FloatField()


class TeamUsageSerializer(serializers.Serializer):
    start = serializers.DateField()
    end = serializers.DateField()
    total = FiguresSerializer()
    by_day = UsageRowSerializer(many=True)
    by_agent = UsageRowSerializer(many=True)
    by_model = UsageRowSerializer(many=True)
    by_session = UsageRowSerializer(many=True, help_text=f"The {SESSIONS} that cost most.")
    approvals = ApprovalsSerializer(many=True)


def _period(request: ApiRequest) -> Period:
    if not (form := PeriodForm(request.query_params)).is_valid():
        raise ValidationError(form.errors.as_data())
    return form.period


class TeamUsage(EngineView):
    """What the team's model calls used in a period, and how its agents' work was judged."""

    @extend_schema(parameters=[PeriodQuery], responses=TeamUsageSerializer)
    def get(self, request: ApiRequest) -> Response:
        period = _period(request)
        report = usage_of(request.team, period, by=list(FIELDS), sessions=SESSIONS)
        described = {
            **vars(period),
            "total": tables.describe_figures(report.total),
            **{f"by_{name}": [*map(tables.describe_row, rows)] for name, rows in report.by.items()},
            "approvals": [*map(tables.describe_approvals, approvals_of(request.team, period))],
        }
        return Response(TeamUsageSerializer(described).data)


class TeamUsageCsv(EngineView):
    """One whole table of the usage, for a spreadsheet."""

    @extend_schema(parameters=[TableQuery], responses={(200, "text/csv"): str})
    def get(self, request: ApiRequest) -> HttpResponseBase:
        return tables.csv_response(request.team, _period(request), self.query(TableQuery)["table"])
