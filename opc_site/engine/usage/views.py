from datetime import timedelta

from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from opc_site.engine.funding import month_so_far
from opc_site.engine.usage.charts import day_chart, with_shares
from opc_site.engine.usage.period import USUAL_DAYS, Period, PeriodForm
from opc_site.engine.usage.report import FIELDS, approvals_of, usage_of
from opc_site.engine.usage.tables import TABLES, csv_response
from opc_site.teams.access import TeamRequest, team_page

LISTED = 10


@team_page()
def usage(request: TeamRequest) -> HttpResponse:
    today, form = timezone.now().date(), PeriodForm(request.GET)
    month = Period(today.replace(day=1), today)
    last_day = month.start - timedelta(1)
    presets = {
        _("7 days"): Period.ending(today, 7),
        _("30 days"): Period.ending(today, USUAL_DAYS),
        _("This month"): month,
        _("Last month"): Period(last_day.replace(day=1), last_day),
    }
    if not form.is_valid():
        return render(request, "usage/usage.html", {"form": form, "presets": presets}, status=400)
    period = form.period
    report = usage_of(request.team, period, by=list(FIELDS), sessions=LISTED + 1)
    in_money, days = bool(report.total.known_cost_usd), report.by["day"]
    tables = report.by | {"day": [row for row in reversed(days) if row.figures.calls]}
    approvals = approvals_of(request.team, period)
    judged = sum(row.judged for row in approvals)
    context = {
        "form": PeriodForm(initial=vars(period)),
        "presets": presets,
        "period": period,
        "total": report.total,
        "budget": month_so_far(request.team),
        "cost_chart": day_chart(days, in_money=True) if in_money else None,
        "token_chart": day_chart(days, in_money=False),
        "by": {name: with_shares(rows[:LISTED], in_money=in_money) for name, rows in tables.items()},
        "more": {name: len(rows) > LISTED for name, rows in tables.items()},
        "approvals": approvals,
        "judged": judged,
        "first_pass": sum(row.first_pass for row in approvals),
    }
    return render(request, "usage/usage.html", context)


@team_page()
def usage_csv(request: TeamRequest, table: str) -> HttpResponse:
    if table not in TABLES:
        raise Http404
    if not (form := PeriodForm(request.GET)).is_valid():
        raise ValidationError(form.errors.as_data())
    return csv_response(request.team, form.period, table)
