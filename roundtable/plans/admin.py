from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from opc_site.engine.admin.base import ReadOnlyAdmin
from opc_site.engine.admin.columns import excerpt, related_lists, run_link
from roundtable.plans.approvals import decide
from roundtable.plans.models import Group, Lock, Plan, Task, TaskStatus
from roundtable.plans.replanning import replan
from roundtable.plans.reporting import describe_plans


@admin.register(Plan)
class PlanAdmin(ReadOnlyAdmin):
    list_display = [excerpt("label"), run_link, "provider", "revision"]
    list_select_related = ["run__session"]
    search_fields = ["run__id__exact", "label"]
    readonly_fields = ["progress", related_lists]
    actions = ["plan_again"]

    def controls_for(self, row: Plan) -> list[str]:
        return ["plan_again"]

    @admin.display(description=_("Progress"))
    def progress(self, plan: Plan) -> str:
        return f"{describe_plans([plan.run])[plan.run_id]['progress']:g}%"

    @admin.action(description=_("Plan again"))
    def plan_again(self, request: HttpRequest, plans: QuerySet[Plan]) -> Any:
        by: Any = request.user
        done = gettext("Asked for a new plan")
        return self.apply(request, plans, lambda plan: replan(run=plan.run, by=by), done=done)


class DecidingAdmin(ReadOnlyAdmin):
    list_select_related = ["run__session"]
    search_fields = ["run__id__exact", "key", "label"]
    actions = ["approve", "reject"]

    def scope(self, row: Any) -> dict[str, Any]:
        raise NotImplementedError

    @admin.action(description=_("Approve"))
    def approve(self, request: HttpRequest, rows: QuerySet[Any]) -> Any:
        return self._decide(request, rows, "approve", gettext("Approved"))

    @admin.action(description=_("Reject"))
    def reject(self, request: HttpRequest, rows: QuerySet[Any]) -> Any:
        return self._decide(request, rows, "reject", gettext("Rejected"))

    def _decide(self, request: Any, rows: QuerySet[Any], decision: str, done: str) -> Any:
        def answer(row: Any) -> None:
            decide(
                row_id=row.id, run_id=row.run_id, decision=decision, scope=self.scope(row), by=request.user
            )

        return self.apply(request, rows, answer, done=done)


@admin.register(Group)
class GroupAdmin(DecidingAdmin):
    list_display = ["key", excerpt("label"), run_link, "left"]

    def scope(self, row: Group) -> dict[str, Any]:
        return {"group": row.key}

    def controls_for(self, row: Group) -> list[str]:
        return ["approve", "reject"] if row.tasks.filter(status=TaskStatus.AWAITING_APPROVAL) else []


@admin.register(Task)
class TaskAdmin(DecidingAdmin):
    list_display = ["key", excerpt("label"), run_link, "provider", "status", "percent", excerpt("error")]
    list_filter = ["status"]

    def scope(self, row: Task) -> dict[str, Any]:
        return {"tasks": [row.key]}

    def controls_for(self, row: Task) -> list[str]:
        return ["approve", "reject"] if row.status == TaskStatus.AWAITING_APPROVAL else []


@admin.register(Lock)
class LockAdmin(ReadOnlyAdmin):
    list_display = ["name", "team", "task"]
    list_select_related = ["team", "task"]
    search_fields = ["name", "team__slug__exact"]
