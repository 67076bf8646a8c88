from typing import Any

from django.urls import path, re_path
from rest_framework.routers import SimpleRouter

from opc_site.integrations.outbound import api as outbound_api
from opc_site.integrations.outbound import views as outbound
from opc_site.integrations.outbound.forms import DestinationForm, NotifierForm, WebhookForm
from opc_site.integrations.starting import api as starting_api
from opc_site.integrations.starting import views as starting
from opc_site.integrations.starting.inbound import inbound

WEBHOOKS, NOTIFIERS = "settings/webhooks/", "settings/notifications/"
SCHEDULES, TRIGGERS = "settings/schedules/", "settings/webhooks/triggers/"


def destination_pages(base: str, form: type[DestinationForm]) -> list[Any]:
    given, name = {"form": form}, form.page
    return [
        path(f"{base}new/", outbound.edit, given, name=f"new-{name}"),
        path(f"{base}<slug:row_id>/", outbound.detail, given, name=name),
        path(f"{base}<slug:row_id>/edit/", outbound.edit, given, name=f"edit-{name}"),
        path(f"{base}<slug:row_id>/test/", outbound.test, given, name=f"test-{name}"),
        path(f"{base}<slug:row_id>/redeliver/", outbound.redeliver, given, name=f"redeliver-{name}"),
        path(f"{base}<slug:row_id>/delete/", outbound.delete, given, name=f"delete-{name}"),
    ]


urlpatterns = [
    path(SCHEDULES, starting.all_schedules, name="schedules"),
    path(f"{SCHEDULES}new/", starting.edit_schedule, name="new-schedule"),
    path(f"{SCHEDULES}<slug:row_id>/", starting.schedule_detail, name="schedule"),
    path(f"{SCHEDULES}<slug:row_id>/edit/", starting.edit_schedule, name="edit-schedule"),
    path(f"{SCHEDULES}<slug:row_id>/run/", starting.run_schedule, name="run-schedule"),
    path(f"{SCHEDULES}<slug:row_id>/delete/", starting.delete_schedule, name="delete-schedule"),
    path(f"{TRIGGERS}new/", starting.edit_trigger, name="new-trigger"),
    path(f"{TRIGGERS}<slug:row_id>/", starting.trigger_detail, name="trigger"),
    path(f"{TRIGGERS}<slug:row_id>/edit/", starting.edit_trigger, name="edit-trigger"),
    path(f"{TRIGGERS}<slug:row_id>/replace-url/", starting.replace_url, name="replace-trigger-url"),
    path(f"{TRIGGERS}<slug:row_id>/delete/", starting.delete_trigger, name="delete-trigger"),
    path(WEBHOOKS, outbound.webhooks, name="webhooks"),
    path(f"{WEBHOOKS}<slug:row_id>/replace-secret/", outbound.replace_secret, name="replace-webhook-secret"),
    *destination_pages(WEBHOOKS, WebhookForm),
    path(NOTIFIERS, outbound.notifiers, name="notifiers"),
    *destination_pages(NOTIFIERS, NotifierForm),
]

router = SimpleRouter()
router.register("webhooks", outbound_api.WebhookViewSet, basename="webhook")
router.register("notifiers", outbound_api.NotifierViewSet, basename="notifier")
router.register("schedules", starting_api.ScheduleViewSet, basename="schedule")
router.register("triggers", starting_api.TriggerViewSet, basename="trigger")

api_patterns = [*router.urls, re_path(r"^inbound/(?P<secret>[\w-]+)/?$", inbound, name="inbound")]
