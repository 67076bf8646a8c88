"""One table of usage as plain values, for the API and for spreadsheets."""

import csv
from decimal import Decimal
from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from opc_site.engine.usage.figures import NAMES, Figures
from opc_site.engine.usage.period import Period
from opc_site.engine.usage.report import FIELDS, Approvals, Row, approvals_of, usage_of
from opc_site.teams.models import Team
from opc_site.text import spreadsheet_text

APPROVALS = "approvals"
TABLES = [*FIELDS, APPROVALS]
FIGURES = [*NAMES, "cost_usd"]
RATES = [*Approvals._fields, "first_pass_rate"]


def describe_figures(figures: Figures) -> dict[str, Any]:
    return {name: getattr(figures, name) for name in FIGURES}


def describe_row(row: Row) -> dict[str, Any]:
    return {"key": str(row.key), "name": row.name, **describe_figures(row.figures)}


def describe_approvals(row: Approvals) -> dict[str, Any]:
    return {name: getattr(row, name) for name in RATES}


def csv_response(team: Team, period: Period, table: str) -> HttpResponse:
    if table == APPROVALS:
        columns, rows = RATES, map(describe_approvals, approvals_of(team, period))
    else:
        columns, rows = (
            ["key", "name", *FIGURES],
            map(describe_row, usage_of(team, period, by=[table]).by[table]),
        )
    disposition = content_disposition_header(True, f"usage-{table}-{period.start}-{period.end}.csv")
    response = HttpResponse(
        content_type="text/csv; charset=utf-8", headers={"Content-Disposition": disposition}
    )
    # Without this mark, Excel reads the file in the system's own encoding.
    response.write("\ufeff")
    # Quoted throughout, so that a spreadsheet that splits at semicolons cannot find a new cell in a name.
    writer = csv.writer(response, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    writer.writerows([_cell(row[name]) for name in columns] for row in rows)
    return response


def _cell(value: object) -> object:
    if isinstance(value, Decimal):
        return f"{value:.9f}"
    return spreadsheet_text(value) if isinstance(value, str) else value
