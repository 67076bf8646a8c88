"""Moves a plan on. It reads the tasks in hand and the head of the queue, never the whole plan."""

from collections import Counter
from datetime import timedelta

from opc_site.engine.batch import current
from opc_site.engine.endings import cancel_turn
from opc_site.engine.models import Run, Turn
from opc_site.engine.rows import change, fetch, get
from opc_site.engine.turns import make_ready
from roundtable.models import Phase
from roundtable.plans.approvals import ask_approval
from roundtable.plans.attempts import TaskTurn
from roundtable.plans.errands import add_errand
from roundtable.plans.intake import plan_of
from roundtable.plans.models import NOT_DONE, UNSETTLED, Group, Plan, Task, TaskStatus
from roundtable.table import Table

# How far down the queue it looks for a task whose locks are free.
LOOK_AHEAD = 100
RETRY_SECONDS = 1.0


def execute(table: Table) -> None:
    plan = plan_of(table.run)
    assert plan
    busy = _start_tasks(table, plan)
    if not ask_approval(plan) and not busy:
        change(table.discussion, phase=Phase.ANSWERING)
        change(table.run, partial_failure=plan.tasks.filter(status__in=NOT_DONE).exists())


def in_hand(plan: Plan) -> list[Task]:
    return fetch(plan.run, plan.tasks.filter(turn__isnull=False))


def _start_tasks(table: Table, plan: Plan) -> bool:
    """Whether any task is in hand afterwards."""
    started = in_hand(plan)
    while len(started) < plan.concurrency and not any(task.alone for task in started):
        if not (task := _next(plan, started)):
            break
        turn = add_errand(table, kind=TaskTurn.name, subject=task.id)
        if task.attempts:
            make_ready(turn, not_before=current.get().now + timedelta(seconds=RETRY_SECONDS * task.attempts))
        change(task, turn=turn)
        started.append(task)
    return bool(started)


def _next(plan: Plan, started: list[Task]) -> Task | None:
    run = plan.run
    sizes = Counter(task.group_id for task in started if task.group_id)
    full = [group_id for group_id, size in sizes.items() if size >= get(run, Group, group_id).concurrency]
    taken = {name for task in started for name in task.locks}
    queue = plan.tasks.filter(status=TaskStatus.PENDING, unmet=0, turn=None).exclude(group__in=full)
    for task_id, alone, names in queue.order_by("rank").values_list("id", "alone", "locks")[:LOOK_AHEAD]:
        if alone and started:
            # Nothing passes it, or it might never get the plan to itself.
            return None
        if taken.isdisjoint(names):
            return get(run, Task, task_id)
    return None


def put_back(task: Task) -> None:
    """Takes a task that has no open attempt from its turn."""
    assert task.turn_id
    turn = get(task.run, Turn, task.turn_id)
    change(task, turn=None, waits_for="")
    cancel_turn(turn)


def abandon_plan(run: Run) -> None:
    """The turn of each task that has a job sees this, cancels the job, and then frees its locks."""
    if plan := plan_of(run):
        for task in fetch(run, plan.tasks.filter(status__in=UNSETTLED).order_by("seq")):
            change(task, status=TaskStatus.CANCELLED, error="Its run was cancelled.", waits_for="")
