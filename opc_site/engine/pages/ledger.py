"""A run's newest actions, with what was carried out kept apart from what was only proposed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Case, Count, JSONField, Q, TextField, When
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Left, Length
from django.db.models.lookups import LessThan

from opc_site.engine.models import Action, ActionStatus, Run
from opc_site.engine.pages.cards import as_text
from opc_site.text import visible

LINES = 30
# Arguments and results can each be a megabyte. The turn's page has them whole.
SHORT = 2000
GROUPS: dict[str, str] = {
    **dict.fromkeys(ActionStatus.values, "proposed"),
    **dict.fromkeys([ActionStatus.RUNNING, ActionStatus.FAILED, ActionStatus.UNKNOWN], "started"),
    ActionStatus.EXECUTED: "executed",
}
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


def ledgers_of(runs: Sequence[Run], *, subject: str = "") -> dict[str, Ledger]:
    """By run id, then by group. Each line has its group's `total`."""
    # A subject is of one run, and naming the run too would have a database look through all of its actions.
    actions = Action.objects.filter(subject=subject) if subject else Action.objects.filter(run__in=runs)
    totals, newest = Counter[tuple[str, str]](), Q(id__in=[])
    for run_id, status, count in actions.values_list("run_id", "status").annotate(count=Count("*")):
        totals[run_id, GROUPS[status]] += count
        alike = Action.objects.filter(Q(subject=subject) if subject else Q(run_id=run_id), status=status)
        newest |= Q(id__in=alike.order_by("-seq").values("id")[:LINES])
    is_short = LessThan(Length(Cast("arguments", TextField())), SHORT)
    lines = Action.objects.filter(newest).values(
        *("id", "run_id", "turn_id", "tool", "status", "approved", "agent__name"),
        words=Left("description", SHORT),
        outcome=Left("result", SHORT),
        target=Left(Cast(TARGET, TextField()), 200, output_field=TextField()),
        given=Case(When(is_short, then="arguments"), output_field=JSONField()),
    )
    ledgers: dict[str, Ledger] = defaultdict(dict)
    for line in lines.order_by("seq"):
        given = visible(as_text(line["given"])) if line["given"] else ""
        group = GROUPS[line["status"]]
        listed = ledgers[line["run_id"]].setdefault(group, [])
        del listed[: 1 - LINES]
        listed.append(
            {
                **line,
                "total": totals[line["run_id"], group],
                "label": ActionStatus(line["status"]).label,
                "target": visible(line["target"] or "") or given[:200],
                "given": given,
            }
        )
    return ledgers
