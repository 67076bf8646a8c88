"""The pages of webhooks and notifiers. Each view that serves both is given the form of one."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from opc_site.integrations.editing import edit_page, find, secret_to_show, show_once
from opc_site.integrations.models import Delivery, DeliveryStatus, Destination, Notifier, Trigger, Webhook
from opc_site.integrations.outbound import bodies, deliveries, destinations
from opc_site.integrations.outbound.forms import DestinationForm
from opc_site.teams.access import TeamRequest, team_page
from opc_site.teams.models import Role
from opc_site.text import storable

Form = type[DestinationForm]

DELIVERIES_A_PAGE = 25
BODY_CHARACTERS = 4000


def _listed(request: TeamRequest, model: type[Destination]) -> QuerySet[Destination]:
    tried = Delivery.objects.filter(destination=OuterRef("id")).exclude(outcome="").order_by("-id")
    rows = model.objects.filter(team=request.team).order_by("id")
    return rows.annotate(last_status=Subquery(tried.values("status")[:1]))


@team_page(role=Role.OWNER)
def webhooks(request: TeamRequest) -> HttpResponse:
    triggers = Trigger.objects.filter(team=request.team).order_by("id")
    context = {"destinations": _listed(request, Webhook), "triggers": triggers}
    return render(request, "integrations/webhooks.html", context)


@team_page(role=Role.OWNER)
def notifiers(request: TeamRequest) -> HttpResponse:
    return render(request, "integrations/notifiers.html", {"destinations": _listed(request, Notifier)})


@team_page(role=Role.OWNER)
def edit(request: TeamRequest, form: Form, row_id: str = "") -> HttpResponse:
    return edit_page(request, form, row_id)


@team_page(role=Role.OWNER)
@never_cache
def detail(request: TeamRequest, form: Form, row_id: str) -> HttpResponse:
    destination = find(request, form._meta.model, row_id)
    log = destination.deliveries.defer("body").annotate(excerpt=Left("body", BODY_CHARACTERS)).order_by("-id")
    page = Paginator(log, DELIVERIES_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "destination": destination,
        "list_page": form.list_page,
        "secret": secret_to_show(request, row_id),
        "events": [bodies.EVENTS[name] for name in destination.events],
        "page": page,
        "sending": any(each.not_before and not each.failures for each in page),
        "failed": destination.deliveries.filter(status=DeliveryStatus.FAILED).count(),
    }
    return render(request, "integrations/destination.html", context)


@team_page(role=Role.OWNER)
@require_POST
def test(request: TeamRequest, form: Form, row_id: str) -> HttpResponse:
    deliveries.send_test(destination=find(request, form._meta.model, row_id))
    return redirect(form.page, row_id)


@team_page(role=Role.OWNER)
@require_POST
def redeliver(request: TeamRequest, form: Form, row_id: str) -> HttpResponse:
    """Sends the one delivery that the request names, or else all that failed."""
    destination, count = find(request, form._meta.model, row_id), 1
    if delivery_id := request.POST.get("delivery", ""):
        deliveries.redeliver(delivery=get_object_or_404(destination.deliveries, id=storable(delivery_id)))
    else:
        count = deliveries.redeliver_failed(destination=destination)
    messages.success(request, ngettext("Sending %d again.", "Sending %d again.", count) % count)
    return redirect(form.page, row_id)


@team_page(role=Role.OWNER)
@require_POST
def replace_secret(request: TeamRequest, row_id: str) -> HttpResponse:
    secret = destinations.replace_secret(webhook=find(request, Webhook, row_id))
    return show_once(request, "webhook", row_id, secret)


@team_page(role=Role.OWNER)
@require_POST
def delete(request: TeamRequest, form: Form, row_id: str) -> HttpResponse:
    destinations.delete_destination(destination=find(request, form._meta.model, row_id))
    messages.success(request, _("Deleted."))
    return redirect(form.list_page)
