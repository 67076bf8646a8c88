from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from company import editing
from company.editor.forms import ChangesForm, Text
from company.models import Link, Role, WorkItem
from company.phases import Phase
from opc_site.engine.admin.base import ServiceForm
from opc_site.engine.locking import batched

CONTENT = ("role", "title", "brief", "acceptance", "depends_on")


class Lines(Text):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).split("\n") if line.strip()]


class Needs(Lines):
    def clean(self, value: Any) -> Any:
        needs = []
        for line in super().clean(value):
            kind, _colon, key = line.partition(":")
            known = key and kind.lower() in Link.values
            needs.append({"key": key.strip(), "kind": kind.lower()} if known else {"key": line})
        return needs


class ItemForm(ServiceForm):
    brief = Text(label=_("Brief"), rows=8, required=False)
    acceptance = Lines(label=_("Acceptance criteria"), rows=4, required=False, help_text=_("One a line."))
    depends_on = Needs(
        label=_("Depends on"),
        rows=3,
        required=False,
        help_text=_(
            "One key a line, which must be approved first. "
            "“soft: KEY” only has to have started, and “info: KEY” is not waited for."
        ),
    )

    def offer_roles(self, item_id: str) -> None:
        roles = Role.objects.filter(chart__boards__run__work_items=item_id).values_list("slug", "title")
        if choices := [(slug, f"{title} ({slug})") for slug, title in roles]:
            self.fields["role"] = forms.ChoiceField(label=_("Role"), choices=choices)


class NewItemForm(ItemForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["parent"].required = True
        self.fields["parent"].help_text = _("The item above it. Choose the intake for top-level work.")
        if not self.is_bound:
            self.offer_roles(self.initial.get("parent", ""))

    def write(self) -> WorkItem:
        by: Any = self.request.user
        return editing.add_work_item(parent=self.cleaned_data["parent"], fields=self.cleaned_data, by=by)


class ChangeItemForm(ChangesForm, ItemForm):
    """The item moves on while its page is open, so only what the operator changed is sent on."""

    reason = Text(label=_("Reason"), rows=2, required=False, help_text=_("Its agent is told this."))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "phase" not in self.fields:
            return
        item = self.instance
        self.offer_roles(item.id)
        needs = item.dependencies.order_by("seq").values_list("kind", "on__key")
        self.initial["depends_on"] = [f"{kind}: {key}" for kind, key in needs]
        possible = ", ".join(str(phase.label) for phase in editing.phases_for(item))
        self.fields["phase"].help_text = _("From “%(phase)s” it can go to: %(possible)s.") % {
            "phase": Phase(item.phase).label,
            "possible": possible or _("none"),
        }
        self.remember_shown()

    def write(self) -> WorkItem:
        by: Any = self.request.user
        item, changed, reason = self.instance, self.changes(), self.cleaned_data["reason"]
        with batched():
            if edits := {name: changed[name] for name in CONTENT if self._differs(name, changed)}:
                item = editing.edit_item(
                    item=item, changes=edits | ({"reason": reason} if reason else {}), by=by
                )
            if self._differs("phase", changed) and changed["phase"] != item.phase:
                item = editing.set_phase(item=item, phase=changed["phase"], text=reason, by=by)
        self.written = [*edits, *(["phase"] if self._differs("phase", changed) else [])]
        return item

    def _differs(self, name: str, changed: dict[str, Any]) -> bool:
        field = self.fields[name]
        return name in changed and field.has_changed(field.prepare_value(self.initial[name]), self[name].data)
