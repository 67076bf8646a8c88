"""Putting deliveries in the queue, and back in it."""

from collections.abc import Collection, Mapping, Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from opc_site.engine.clock import clock
from opc_site.engine.duties import wake_duty
from opc_site.engine.models import Event, Run
from opc_site.engine.rows import add
from opc_site.errors import Conflict
from opc_site.integrations.models import Delivery, DeliveryStatus, Destination, DestinationKind
from opc_site.integrations.outbound import bodies
from opc_site.prepared import prepared

DUTY = "deliveries"


@prepared
def _destinations(team_ids: Collection[str]) -> QuerySet[Destination]:
    return Destination.objects.filter(team_id__in=team_ids, active=True)


def queue_events(runs: Mapping[str, Run], events: Sequence[Event]) -> None:
    """Runs in the events' own transaction, so neither is ever stored without the other."""
    if not (sendable := [(runs[event.run_id], event) for event in events if event.type in bodies.EVENTS]):
        return
    queued = [
        add(_delivery(destination, run, event))
        for destination in _destinations({run.team_id for run, _event in sendable})
        for run, event in sendable
        if run.team_id == destination.team_id and bodies.wants(destination, event)
    ]
    if queued:
        wake_duty(DUTY)


def _delivery(destination: Destination, run: Run, event: Event) -> Delivery:
    asks = destination.kind == DestinationKind.NOTIFIER and event.type == bodies.ASKED
    return Delivery(
        destination_id=destination.id,
        run_id=run.id,
        seq=event.seq,
        type=event.type,
        asks=event.data["id"] if asks else "",
        body=bodies.body_for(destination, run, event),
        not_before=event.at,
    )


@transaction.atomic
def send_test(*, destination: Destination) -> Delivery:
    _refuse_paused(destination)
    wake_duty(DUTY)
    now = clock.now()
    return destination.deliveries.create(
        type=bodies.TEST, body=bodies.test_body(destination, now), not_before=now
    )


def redeliver(*, delivery: Delivery) -> None:
    """Sends it again now, under the same id, with all its retries ahead of it."""
    _requeue(delivery.destination, Delivery.objects.filter(id=delivery.id))
    delivery.refresh_from_db()


def redeliver_failed(*, destination: Destination) -> int:
    return _requeue(destination, destination.deliveries.filter(status=DeliveryStatus.FAILED))


@transaction.atomic
def _requeue(destination: Destination, deliveries: QuerySet[Delivery]) -> int:
    _refuse_paused(destination)
    wake_duty(DUTY)
    return deliveries.update(status=DeliveryStatus.PENDING, failures=0, not_before=clock.now())


def _refuse_paused(destination: Destination) -> None:
    if not destination.active:
        raise Conflict(_("It is paused. Switch it on first."))
