"""A plan as the session page shows it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Case, Value, When, Window
from django.db.models.functions import RowNumber

from opc_site.engine.models import Run
from opc_site.ui.layout import HEIGHT, WIDTH, Layout, lay_out
from roundtable.plans.models import Dependency, Plan, Task, TaskStatus
from roundtable.plans.reporting import describe_plans

SHOWN = 60
LINES = 150
NOTABLE = (TaskStatus.RUNNING, TaskStatus.FAILED)


class Box(NamedTuple):
    task: Task
    x: int
    y: int


@dataclass
class Drawing:
    plan: Plan
    described: dict[str, Any]
    tasks: list[Task]
    needs: list[tuple[str, str]]
    box_width: int = WIDTH
    box_height: int = HEIGHT

    @cached_property
    def lines(self) -> list[tuple[str, str]]:
        through_groups = [
            (member.id, task.id)
            for task in self.tasks
            for member in self.tasks
            if task.after_group_id and member.group_id == task.after_group_id
        ]
        return list(dict.fromkeys([*self.needs, *through_groups]))

    @cached_property
    def layout(self) -> Layout:
        return lay_out([task.id for task in self.tasks], self.lines[:LINES])

    def boxes(self) -> list[Box]:
        return [Box(task, *self.layout.corners[task.id]) for task in self.tasks]

    def counts(self) -> list[tuple[TaskStatus, int]]:
        counts = self.described["tasks"]
        return [(status, counts[status]) for status in TaskStatus if status in counts]

    def paths(self) -> list[str]:
        return list(self.layout.paths.values())

    @property
    def total(self) -> int:
        return sum(self.described["tasks"].values())

    @property
    def is_partial(self) -> bool:
        return self.total > len(self.tasks) or len(self.lines) > LINES

    @property
    def can_be_redone(self) -> bool:
        statuses = self.described["tasks"].keys()
        return TaskStatus.RUNNING not in statuses and statuses != {TaskStatus.SUCCEEDED}


def drawings_of(runs: Sequence[Run]) -> dict[str, Drawing]:
    """By run id. Of a large plan, the running and the failed tasks are the first to be shown."""
    if not runs:
        return {}
    described = describe_plans(runs)
    first = Case(When(status__in=NOTABLE, then=Value(0)), default=Value(1))
    place = Window(RowNumber(), partition_by="plan_id", order_by=[first, "seq"])
    tasks = Task.objects.filter(run__in=list(described)).defer("result", "arguments").annotate(place=place)
    shown = {task.id: task for task in tasks.filter(place__lte=SHOWN).order_by("seq")}
    needs = defaultdict(list)
    for on, task in Dependency.objects.filter(task__in=shown, on__in=shown).values_list("on", "task"):
        needs[shown[task].run_id].append((on, task))
    # A worker may commit a plan between these queries, so each takes only what was described.
    return {
        plan.run_id: Drawing(
            plan,
            described[plan.run_id],
            [task for task in shown.values() if task.plan_id == plan.id],
            needs[plan.run_id],
        )
        for plan in Plan.objects.filter(run__in=list(described))
    }
