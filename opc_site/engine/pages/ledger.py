"""A run's newest actions, with what was carried out kept apart from what was only proposed."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Case, Count, F, JSONField, TextField, Value, When, Window
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Left, Length, RowNumber
from django.db.models.lookups import LessThan

from opc_site.engine.models import Action, ActionStatus, Run
from opc_site.engine.pages.cards import as_text
from opc_site.text import visible

LINES = 30
# Arguments and results can each be a megabyte. The turn's page has them whole.
SHORT = 2000
GROUP = Case(
    When(status=ActionStatus.EXECUTED, then=Value("executed")),
    When(status__in=[ActionStatus.RUNNING, ActionStatus.FAILED, ActionStatus.UNKNOWN], then=Value("started")),
    default=Value("proposed"),
)
# By tool, since a tool ignores the arguments that it does not know, and a model can add any.
MAIN_ARGUMENTS = {
    "command": ["run_shell"],
    "path": ["read_file", "list_files", "write_file", "edit_file"],
    "url": ["fetch_url"],
    "query": ["search_files", "web_search"],
}
TARGET = Case(
    *(When(tool__in=tools, then=KT(f"arguments__{name}")) for name, tools in MAIN_ARGUMENTS.items()),
    output_field=TextField(),
)

Ledger = dict[str, list[dict[str, Any]]]


def ledgers_of(runs: Sequence[Run], **filters: str) -> dict[str, Ledger]:
    """By run id, then by group. Each line has its group's `total`."""
    alike: list[F | Case] = [F("run_id"), GROUP]
    is_short = LessThan(Length(Cast("arguments", TextField())), SHORT)
    newest = (
        Action.objects.filter(run__in=runs, **filters)
        .annotate(place=Window(RowNumber(), partition_by=alike, order_by="-seq"))
        .filter(place__lte=LINES)
        .values_list("id", Window(Count("id"), partition_by=alike))
    )
    totals = dict(newest)
    lines = Action.objects.filter(id__in=totals).values(
        *("id", "run_id", "turn_id", "tool", "status", "approved", "agent__name"),
        group=GROUP,
        words=Left("description", SHORT),
        outcome=Left("result", SHORT),
        target=Left(Cast(TARGET, TextField()), 200, output_field=TextField()),
        given=Case(When(is_short, then="arguments"), output_field=JSONField()),
    )
    ledgers: dict[str, Ledger] = defaultdict(dict)
    for line in lines.order_by("seq"):
        given = visible(as_text(line["given"])) if line["given"] else ""
        ledgers[line["run_id"]].setdefault(line["group"], []).append(
            {
                **line,
                "total": totals[line["id"]],
                "label": ActionStatus(line["status"]).label,
                "target": visible(line["target"] or "") or given[:200],
                "given": given,
            }
        )
    return ledgers
