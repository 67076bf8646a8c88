"""Makes the rows of a validated plan, or of a new revision of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from opc_site import limits
from opc_site.engine.models import Run, WritePolicy
from opc_site.engine.rows import add, change, create, fetch, remove
from opc_site.text import clip
from roundtable.plans.contract import Proposal
from roundtable.plans.models import Dependency, Group, Plan, Task, TaskStatus
from roundtable.table import Table

if TYPE_CHECKING:
    from roundtable.plans.validation import Placed

LABEL_BYTES = 500
SUMMARY_BYTES = 4000


def plan_of(run: Run) -> Plan | None:
    if Plan not in run.memo:
        run.memo[Plan] = next(iter(fetch(run, run.plans.all())), None)
    return run.memo[Plan]


def install(
    table: Table, proposal: Proposal, placed: "Sequence[Placed]", *, provider: str, concurrency: int
) -> None:
    run, said = table.run, proposal.summary.initial_synthesis
    values = {
        "label": clip(proposal.summary.label, LABEL_BYTES),
        "summary": clip(said if isinstance(said, str) else "\n".join(said), SUMMARY_BYTES),
        "provider": provider,
        "concurrency": concurrency,
    }
    if plan := plan_of(run):
        done = _keep_finished(plan, placed)
        change(plan, revision=plan.revision + 1, **values)
    else:
        plan, done = create(Plan(run=run, discussion=table.discussion, **values)), {}
        run.memo[Plan] = plan

    left = Counter(each.task.group_id for each in placed if each.task.id not in done)
    groups = {
        group.id: create(
            Group(
                run=run,
                plan=plan,
                key=group.id,
                label=clip(group.label, LABEL_BYTES),
                concurrency=max(int(min(group.recommended_concurrency or concurrency, concurrency)), 1),
                left=left[group.id],
            )
        )
        for group in proposal.groups
    }
    asks = not table.settings.auto_approve_plans or run.session.write_policy == WritePolicy.CONFIRM_ALL
    ranks = {task.id: n for n, task in enumerate(sorted(proposal.tasks, key=lambda task: task.priority))}
    weights, tasks = _weights(proposal), dict(done)
    for each in placed:
        given = each.task
        group, after_group = groups.get(given.group_id), groups.get(given.depends_on_group)
        if given.id in done:
            change(done[given.id], group=group, after_group=after_group, weight=weights[given.id])
            continue
        tasks[given.id] = create(
            Task(
                run=run,
                plan=plan,
                revision=plan.revision,
                key=given.id,
                label=clip(given.label, LABEL_BYTES),
                provider=each.provider,
                capability=each.capability,
                operation=given.operation,
                arguments=given.arguments,
                idempotency_key=given.idempotency_key,
                locks=sorted(set(given.locks)),
                mutates=each.mutates,
                max_attempts=min(given.retry_policy.max_attempts, limits.PLAN_TASK_ATTEMPTS),
                retryable_errors=given.retry_policy.retryable_errors,
                weight=weights[given.id],
                group=group,
                after_group=after_group,
                alone=given.barrier or not given.parallelizable,
                rank=ranks[given.id],
                unmet=len(set(given.depends_on) - done.keys()) + bool(after_group and after_group.left),
                needs_approval=each.mutates and asks,
                status=TaskStatus.AWAITING_APPROVAL if each.mutates and asks else TaskStatus.PENDING,
            )
        )
    for given in proposal.tasks:
        for key in dict.fromkeys(given.depends_on):
            add(Dependency(task_id=tasks[given.id].id, on_id=tasks[key].id))


def _keep_finished(plan: Plan, placed: "Sequence[Placed]") -> dict[str, Task]:
    """Drops all of the old revision but what succeeded. Gives, by key, those that the new one repeats."""
    run, done = plan.run, {}
    work = {each.task.id: (each.capability, each.task.operation, each.task.arguments) for each in placed}
    tasks = fetch(run, plan.tasks.all())
    for task in tasks:
        if task.status == TaskStatus.SUCCEEDED:
            change(task, group=None, after_group=None)
            if work.get(task.key) == (task.capability, task.operation, task.arguments):
                done[task.key] = task
    Dependency.objects.filter(task__plan=plan).delete()
    remove(*(task for task in tasks if task.status != TaskStatus.SUCCEEDED))
    remove(*plan.groups.all())
    return done


def _weights(proposal: Proposal) -> dict[str, float]:
    """The tasks of a group that has a weight of its own share that."""
    shared = {group.id: group.progress_weight for group in proposal.groups}
    totals: dict[str, float] = defaultdict(float)
    for task in proposal.tasks:
        totals[task.group_id] += task.progress_weight
    return {
        task.id: task.progress_weight
        if (whole := shared.get(task.group_id)) is None
        else whole * task.progress_weight / (totals[task.group_id] or 1)
        for task in proposal.tasks
    }
