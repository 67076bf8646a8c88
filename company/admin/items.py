from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from company.admin.item_forms import CONTENT, ChangeItemForm, NewItemForm
from company.admin.removal import Removable
from company.editing import set_phase
from company.forking import first_turn
from company.models import WorkItem, WorkKind
from company.phases import Phase
from opc_site.engine.admin.columns import related_lists, run_link
from opc_site.engine.admin.forks import to_fork_form

FACTS = (
    *("key", "kind", "run", "parent", "cause", "checks", "rework_count", "max_reworks", "parse_retry_count"),
    *("outcome", "last_words", "revision", "turn", "created_at"),
)


@admin.register(WorkItem)
class WorkItemAdmin(Removable):
    list_display = ["title", "key", run_link, "role", "kind", "phase", "rework_count", "outcome"]
    list_select_related = ["run__session"]
    list_filter = ["phase", "kind", "unverified"]
    search_fields = [
        "id__exact",
        "run__id__exact",
        "key__exact",
        "role__exact",
        "title",
        "run__team__slug__exact",
    ]
    raw_id_fields = ["parent"]
    removal = _(
        "Deleting a work item cancels it, and all below it that is not approved. "
        "It stays on the board as cancelled, with its history, and work that needs it fails."
    )
    removed = _("Cancelled")
    actions = [*Removable.actions, "fork"]

    def controls_for(self, row: WorkItem | None) -> list[str]:
        return ["fork"] if row and row.can_be_forked else []

    @admin.action(description=_("Fork from here"))
    def fork(self, request: HttpRequest, items: QuerySet[WorkItem]) -> Any:
        return to_fork_form(self, request, items, first_turn)

    def has_change_permission(self, request: HttpRequest, obj: WorkItem | None = None) -> bool:
        """The intake and the delivery are steered by messages and checkpoints."""
        return (obj is None or obj.kind == WorkKind.WORK) and super().has_change_permission(request, obj)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, form=ChangeItemForm if obj else NewItemForm, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: WorkItem | None = None) -> list[Any]:
        return ["add", related_lists, *FACTS] if obj else []

    def get_fields(self, request: HttpRequest, obj: WorkItem | None = None) -> list[Any]:
        if obj is None:
            return ["parent", "key", *CONTENT]
        own = [*CONTENT, "reason"] if self.has_change_permission(request, obj) else ["role", "title"]
        return ["phase", *own, *self.get_readonly_fields(request, obj)]

    @admin.display(description=_("Add"))
    def add(self, item: WorkItem) -> str:
        link = '<a href="{}">{}</a>'
        below = reverse("admin:company_workitem_add", query={"parent": item.id})
        links = format_html(link, below, gettext("An item below it"))
        if item.phase != Phase.AWAITING_MANAGER_REVIEW:
            return links
        card = reverse("admin:company_reviewcard_add", query={"work_item": item.id})
        return format_html("{} · {}", links, format_html(link, card, gettext("A new review card")))

    def construct_change_message(self, request: HttpRequest, form: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(form, NewItemForm):
            return [{"added": {}}]
        return [{"changed": {"fields": form.written}}] if form.written else []

    def delete_model(self, request: HttpRequest, obj: WorkItem) -> None:
        by: Any = request.user
        set_phase(item=obj, phase=Phase.CANCELLED, by=by)
