"""A person's say on a plan's mutations: all of them, a group's, or some tasks."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import Field

from opc_site import limits
from opc_site.engine.calls import Part
from opc_site.engine.checkpoints import CheckpointKind, Response, ask, pending, withdraw
from opc_site.engine.locking import locked
from opc_site.engine.models import Checkpoint
from opc_site.engine.modes import parse
from opc_site.engine.rows import change, fetch, get
from opc_site.engine.steering import respond
from opc_site.errors import Conflict
from opc_site.teams.models import User
from opc_site.text import clip, storable, visible
from roundtable.plans.models import Plan, Task, TaskStatus
from roundtable.plans.settling import give_up

LISTED = 20


class Scope(Part):
    group: str | None = None
    tasks: list[str] | None = Field(None, max_length=limits.PLAN_TASKS)


class PlanApproval(CheckpointKind):
    """Each answer closes it, and a new one asks about whatever still waits."""

    name = "plan_approval"
    label = gettext_lazy("Plan approval")
    choices = {"approve": gettext_lazy("Approve"), "reject": gettext_lazy("Reject")}
    words_hint = gettext_lazy("To decide only a part, add group=ID or tasks=ID,ID after your choice.")

    def read_words(self, text: str) -> Mapping[str, Any]:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            return {}
        # A mistyped name must be refused, not read as covering every task.
        return {"group": value} if name == "group" else {"tasks": [key.strip() for key in value.split(",")]}

    def check(self, checkpoint: Checkpoint, response: Response) -> None:
        super().check(checkpoint, response)
        _covered(checkpoint, response)

    def resolve(self, checkpoint: Checkpoint, response: Response) -> None:
        tasks = _covered(checkpoint, response)
        change(checkpoint, details={**checkpoint.details, "covered": [task.key for task in tasks]})
        if response.decision == "approve":
            for task in tasks:
                change(task, status=TaskStatus.PENDING, needs_approval=False, approved=True)
        else:
            give_up(tasks, TaskStatus.CANCELLED, error=clip(f"A person rejected it. {response.text}", 2000))


def _covered(checkpoint: Checkpoint, response: Response) -> list[Task]:
    run, scope = checkpoint.run, parse(Scope, response.extra)
    waiting = get(run, Plan, checkpoint.subject).tasks.filter(status=TaskStatus.AWAITING_APPROVAL)
    if scope.group is not None and scope.tasks is not None:
        raise ValidationError({"tasks": _("Name a group or tasks, not both.")})
    if scope.group is not None and not (waiting := waiting.filter(group__key=storable(scope.group))):
        raise ValidationError({"group": _("No task of such a group waits for approval.")})
    if scope.tasks is not None:
        keys = set(map(storable, scope.tasks))
        if unknown := keys - set(run.tasks.filter(key__in=keys).values_list("key", flat=True)):
            raise ValidationError({"tasks": _("The plan has no task %s.") % clip(min(unknown), 200)})
        if not (waiting := waiting.filter(key__in=keys)):
            raise ValidationError({"tasks": _("Name at least one task that waits for approval.")})
    return sorted(fetch(run, waiting), key=lambda task: task.seq)


def ask_approval(plan: Plan) -> bool:
    """Whether any task waits for a person."""
    run = plan.run
    asked = pending(run, kind=PlanApproval.name)
    if not plan.tasks.filter(status=TaskStatus.AWAITING_APPROVAL).exists():
        for checkpoint in asked:
            withdraw(checkpoint)
        return False
    if not asked:
        ask(
            run,
            kind=PlanApproval.name,
            subject=plan.id,
            reason="mutations",
            prompt=_prompt(plan),
            details={"revision": plan.revision},
        )
    return True


def _prompt(plan: Plan) -> str:
    waiting = plan.awaiting()
    lines = [f"These tasks of “{plan.label}” change something, and wait for approval:"]
    for task in waiting[:LISTED]:
        group = f" (group {task.group.key})" if task.group else ""
        lines.append(f"- {task.key}{group}: {task.label}. {clip(task.call, 500)}")
    if (more := waiting.count() - LISTED) > 0:
        lines.append(f"- and {more} more")
    return "\n".join(visible(" ".join(line.split())) for line in lines)


def decide(*, row_id: str, run_id: str, decision: str, scope: Mapping[str, Any], by: User | None) -> None:
    """Answers for a task or a group by its row, which a new revision would have replaced."""
    with locked(run_id) as run:
        current = run.tasks.filter(id=row_id, status=TaskStatus.AWAITING_APPROVAL).exists()
        asked = pending(run, kind=PlanApproval.name)
        if not asked or not (current or run.task_groups.filter(id=row_id).exists()):
            raise Conflict(_("It does not wait for approval."))
        respond(checkpoint=asked[0], by=by, decision=decision, extra=scope)
