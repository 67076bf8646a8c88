from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from opc_site.engine.admin.base import ServiceAdmin, ServiceForm
from opc_site.engine.admin.columns import excerpt
from opc_site.engine.models import Fork, Turn
from opc_site.engine.rewind.forks import fork_session
from opc_site.engine.rewind.forms import ForkForm
from opc_site.errors import Conflict


class NewForkForm(ForkForm, ServiceForm):
    source = forms.ModelChoiceField(
        Turn.objects.all(), label=_("Turn"), widget=forms.TextInput, help_text=_("The id of a finished turn.")
    )

    def write(self) -> Fork:
        by: Any = self.request.user
        changes = {name: self.cleaned_data[name] for name in ForkForm.base_fields}
        return fork_session(turn=self.cleaned_data["source"], by=by, **changes)


@admin.register(Fork)
class ForkAdmin(ServiceAdmin):
    list_display = ["session", "origin", excerpt("instruction"), "model", "reused_calls", "created_at"]
    list_select_related = ["session", "origin__session"]
    list_filter = ["created_at"]
    search_fields = ["session__id__exact", "origin__id__exact", "instruction", "model"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return admin.ModelAdmin.has_add_permission(self, request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj:
            return [column.name for column in Fork._meta.concrete_fields]
        return ["source", *ForkForm.base_fields]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, **kwargs | ({} if obj else {"form": NewForkForm}))


def to_fork_form(
    page: admin.ModelAdmin[Any], request: HttpRequest, rows: QuerySet[Any], turn_of: Callable[[Any], Turn]
) -> HttpResponse | None:
    """For an action on rows that a fork can start from."""
    try:
        if len(chosen := rows[:2]) != 1:
            raise Conflict(gettext("Choose one to fork from."))
        return redirect(reverse("admin:engine_fork_add", query={"source": turn_of(chosen[0]).id}))
    except Conflict as refusal:
        page.message_user(request, str(refusal), messages.ERROR)
        return None
