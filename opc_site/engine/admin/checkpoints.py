import json
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from opc_site.engine.admin.base import ServiceAdmin, ServiceForm, one_of
from opc_site.engine.admin.columns import excerpt, run_link
from opc_site.engine.checkpoints import CHECKPOINT_KINDS
from opc_site.engine.funding import BudgetExhausted, Limits
from opc_site.engine.models import Checkpoint
from opc_site.engine.steering import cancel_checkpoint, respond, reword_checkpoint
from opc_site.text import visible


class ResponseForm(ServiceForm):
    prompt = forms.CharField(
        label=_("Prompt"),
        required=False,
        widget=forms.Textarea({"rows": 6, "class": "vLargeTextField"}),
        help_text=_("Change only this, and the checkpoint stays pending."),
    )
    budget_tokens = forms.IntegerField(required=False, label=_("New budget in tokens"))
    budget_usd = forms.DecimalField(required=False, label=_("New budget in dollars"))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "decision" in self.fields:
            choices = CHECKPOINT_KINDS[self.instance.kind].choices.items()
            self.fields["decision"] = forms.ChoiceField(choices=[("", "---------"), *choices], required=False)

    def write(self) -> Checkpoint:
        by: Any = self.request.user
        values = self.cleaned_data
        shown = self.instance.prompt.replace("\r\n", "\n").strip()
        self.reworded = "prompt" in self.data and values["prompt"].replace("\r\n", "\n") != shown
        if self.reworded:
            checkpoint = reword_checkpoint(checkpoint=self.instance, prompt=values["prompt"])
            if not any(values.get(name) for name in ("decision", "text", *Limits.model_fields)):
                return checkpoint
        return respond(
            checkpoint=self.instance,
            by=by,
            decision=values.get("decision", ""),
            text=values["text"],
            extra={name: values[name] for name in Limits.model_fields if values.get(name) is not None},
        )


@admin.register(Checkpoint)
class CheckpointAdmin(ServiceAdmin):
    form = ResponseForm
    readonly_fields = [
        *("status", "run", "kind", "reason", "action", "arguments"),
        *("created_at", "answered_by", "closed_at"),
    ]
    list_display = [excerpt("prompt"), "kind", run_link, "status", "decision", "answered_by", "created_at"]
    list_select_related = ["run__session", "answered_by"]
    list_filter = ["status", one_of("kind", _("kind"), CHECKPOINT_KINDS.keys), "created_at"]
    search_fields = ["id__exact", "run__id__exact", "prompt", "run__team__slug__exact"]
    actions = ["cancel"]

    def has_change_permission(self, request: HttpRequest, obj: Checkpoint | None = None) -> bool:
        # An answer that comes too late gets the service's refusal, with its text kept.
        closed = obj and obj.closed_at and request.method != "POST"
        return not closed and super().has_change_permission(request, obj)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        decision = ["decision"] if CHECKPOINT_KINDS[obj.kind].choices else []
        raising = obj.kind == BudgetExhausted.name and self.has_change_permission(request, obj)
        return [*self.readonly_fields, "prompt", *decision, *(Limits.model_fields if raising else ()), "text"]

    @admin.display(description=_("Arguments"))
    def arguments(self, checkpoint: Checkpoint) -> str:
        given = checkpoint.action.arguments if checkpoint.action else None
        return (
            self.get_empty_value_display()
            if given is None
            else visible(json.dumps(given, indent=2, ensure_ascii=False))
        )

    def construct_change_message(self, request: HttpRequest, form: Any, *args: Any, **kwargs: Any) -> Any:
        lines = [gettext("Changed the prompt.")] if form.reworded else []
        if form.instance.closed_at:
            lines.append(gettext("Answered: %s.") % (form.instance.decision or gettext("in words")))
        return " ".join(lines)

    def controls_for(self, row: Checkpoint) -> list[str]:
        return [] if row.closed_at else ["cancel"]

    @admin.action(description=_("Cancel without an answer"))
    def cancel(self, request: HttpRequest, checkpoints: QuerySet[Checkpoint]) -> Any:
        return self.apply(
            request, checkpoints, lambda row: cancel_checkpoint(checkpoint=row), done=gettext("Cancelled")
        )
