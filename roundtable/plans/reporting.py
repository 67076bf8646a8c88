"""What is said of a plan: to the manager who reports on it, and with its run."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import orjson
from django.db.models import Count, F, FloatField, QuerySet, Sum
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from opc_site.engine.kinds import Reach
from opc_site.engine.models import Run, Turn
from opc_site.engine.prompting import Prompts
from opc_site.prepared import prepared
from opc_site.text import clip
from roundtable.plans.calls import ONE_PLAN, Delegation
from roundtable.plans.intake import plan_of
from roundtable.plans.models import NOT_DONE, Task, TaskStatus
from roundtable.synthesis import REMINDER_BYTES, AnswerTurn
from roundtable.table import table_by_id

prompts = Prompts(__file__)

LINES = 100
RESULTS_BYTES = 40_000


class ReportTurn(AnswerTurn):
    name = "plan_report"
    doing = gettext_lazy("reporting on the plan")
    reach = Reach.READ

    def turn_away(self, turn: Turn, name: str, *, again: bool) -> str:
        return ONE_PLAN if name == Delegation.tool else ""

    def prompt(self, turn: Turn) -> str:
        plan, discussion = plan_of(turn.run), table_by_id(turn.run, turn.subject).discussion
        assert plan
        tasks = sorted(plan.tasks.order_by("seq"), key=lambda task: task.status == TaskStatus.SUCCEEDED)
        room = RESULTS_BYTES // min(len(tasks), LINES)
        return prompts(
            "report",
            plan=plan,
            counts=describe_plans([turn.run])[turn.run_id]["tasks"],
            lines=[_line(task, room) for task in tasks[:LINES]],
            more=max(len(tasks) - LINES, 0),
            refusal=discussion.refusal,
            reminder=clip(discussion.subject_matter, REMINDER_BYTES),
        )


def _line(task: Task, room: int) -> str:
    """One line each, so that a provider's words cannot pose as an entry."""
    said = " ".join([task.error, orjson.dumps(task.result).decode() if task.result else ""])
    return " ".join(f"[{task.status}] {task.key}: {task.label}. {clip(said, room)}".split())


@prepared
def _sums(run_ids: Collection[str]) -> QuerySet[Task, Any]:
    return (
        Task.objects.filter(run_id__in=run_ids)
        .values_list("run_id", "plan__label", "plan__revision", "status")
        .annotate(Count("id"), Sum("weight"), done=Sum(F("weight") * F("percent"), output_field=FloatField()))
    )


def describe_plans(runs: Sequence[Run]) -> dict[str, dict[str, Any]]:
    """By run id, for those that have a plan, in one query."""
    sums = _sums([run.id for run in runs]) if runs else []
    plans: dict[str, dict[str, Any]] = {}
    whole, part = defaultdict[str, float](float), defaultdict[str, float](float)
    for run_id, label, revision, status, count, weight, done in sums:
        plans.setdefault(run_id, {"label": label, "revision": revision, "tasks": {}})["tasks"][status] = count
        whole[run_id] += weight
        part[run_id] += 0 if status in NOT_DONE else done
    for run_id, plan in plans.items():
        by_count = 100 * plan["tasks"].get(TaskStatus.SUCCEEDED, 0) / sum(plan["tasks"].values())
        plan["progress"] = round(part[run_id] / whole[run_id] if whole[run_id] else by_count, 1)
    return plans


def plan_caveats(described: Mapping[str, Any]) -> list[str]:
    counts = described.get("plan", {}).get("tasks", {})
    if not (undone := sum(counts.get(status, 0) for status in NOT_DONE)):
        return []
    numbers = {"undone": undone, "all": sum(counts.values())}
    return [_("%(undone)d of the plan's %(all)d tasks did not succeed.") % numbers]
