from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext_lazy as _

from opc_site.errors import Conflict
from opc_site.integrations.models import Delivery, Firing, Notifier, Schedule, Trigger, Webhook
from opc_site.integrations.outbound import deliveries
from opc_site.integrations.outbound.forms import NotifierForm, WebhookForm
from opc_site.integrations.starting import schedules
from opc_site.integrations.starting.forms import ScheduleForm, TriggerForm
from opc_site.tools.admin import ConnectingAdmin


def for_each(request: HttpRequest, rows: QuerySet[Any], act: Any) -> None:
    for row in rows:
        try:
            act(row)
        except Conflict as error:
            messages.error(request, f"{row}: {error}")
        else:
            messages.success(request, _("%s: on its way.") % row)


class IntegrationAdmin(ConnectingAdmin):
    form: Any
    list_filter = ["active", "team"]
    search_fields = ["name", "team__slug"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["team", *self.form._meta.fields]

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, *args, **kwargs)
        form.request = request
        return form

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        return form.instance

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.shown_once = form.store()

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        pass

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        if not obj.shown_once:
            return super().response_add(request, obj, post_url_continue)
        # As a message it would be stored in a cookie.
        context = {**self.admin_site.each_context(request), "title": obj, "opts": self.opts}
        response = TemplateResponse(request, "admin/integrations/secret.html", context | {"row": obj})
        add_never_cache_headers(response)
        return response

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would load and list the whole of each one's log."""
        return [str(row) for row in objs], {self.opts.verbose_name_plural: len(objs)}, set(), []


class DestinationAdmin(IntegrationAdmin):
    actions = ["send_test"]

    @admin.action(description=_("Send a test to each"), permissions=["change"])
    def send_test(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for_each(request, queryset, lambda row: deliveries.send_test(destination=row))


@admin.register(Webhook)
class WebhookAdmin(DestinationAdmin):
    form = WebhookForm
    list_display = ["url", "name", "team", "active"]


@admin.register(Notifier)
class NotifierAdmin(DestinationAdmin):
    form = NotifierForm
    list_display = ["service", "name", "team", "active"]


@admin.register(Schedule)
class ScheduleAdmin(IntegrationAdmin):
    form = ScheduleForm
    list_display = ["name", "team", "cron", "next_at", "active"]
    actions = ["run_now"]

    @admin.action(description=_("Run each now"), permissions=["change"])
    def run_now(self, request: HttpRequest, queryset: QuerySet[Schedule]) -> None:
        for_each(request, queryset, lambda row: schedules.run_now(schedule=row))


@admin.register(Trigger)
class TriggerAdmin(IntegrationAdmin):
    form = TriggerForm
    list_display = ["name", "team", "runs_per_hour", "active"]


class LogAdmin(admin.ModelAdmin[Any]):
    ordering = ["-id"]
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Delivery)
class DeliveryAdmin(LogAdmin):
    list_display = ["type", "destination", "status", "attempts", "outcome", "created_at"]
    list_filter = ["status", "destination__kind", "destination__team"]
    search_fields = ["=id", "=run__id"]
    actions = ["redeliver"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        return super().get_queryset(request).defer("body")

    @admin.action(description=_("Send each again"), permissions=["delete"])
    def redeliver(self, request: HttpRequest, queryset: QuerySet[Delivery]) -> None:
        for_each(request, queryset, lambda row: deliveries.redeliver(delivery=row))


@admin.register(Firing)
class FiringAdmin(LogAdmin):
    list_display = ["starter", "run_id", "error", "created_at"]
    list_filter = ["starter__team"]
    search_fields = ["starter__name", "run__id__exact", "error"]
    exclude = ["key"]
