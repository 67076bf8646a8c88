"""Claiming deliveries and recording what became of them. The database settles who sends which."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.engine.clock import clock
from opc_site.engine.models import Checkpoint
from opc_site.ids import first_id_at
from opc_site.integrations.models import Delivery, DeliveryStatus, Destination, DestinationKind
from opc_site.integrations.outbound.attempts import Outcome
from opc_site.integrations.outbound.destinations import pause
from opc_site.prepared import first, prepared

LEASE = timedelta(seconds=limits.DELIVERY_SECONDS + 10)
KEPT_FOR = timedelta(days=30)
FIRST_PAUSE_SECONDS, PAUSE_GROWTH, LONGEST_PAUSE_SECONDS = 1.0, 1.4, 3600


@dataclass(frozen=True)
class Allowance:
    # Attempts in flight in one worker: in all, and to one destination.
    at_once: int
    at_once_each: int
    failures: int


ALLOWANCES: dict[str, Allowance] = {
    DestinationKind.WEBHOOK: Allowance(at_once=128, at_once_each=16, failures=96),
    # Each of these is a process.
    DestinationKind.NOTIFIER: Allowance(at_once=3, at_once_each=1, failures=26),
}


@prepared
def _soonest() -> QuerySet[Delivery, datetime | None]:
    waiting = Delivery.objects.filter(not_before__isnull=False)
    return waiting.order_by("not_before").values_list("not_before", flat=True)[:1]


def exchange(
    ended: Sequence[tuple[Delivery, Outcome]], in_flight: Sequence[Delivery]
) -> tuple[list[Delivery], datetime | None]:
    """Records attempts and claims more in one commit. Also gives the time at which the next falls due."""
    now = clock.now()
    if not ended and ((soonest := first(_soonest())) is None or soonest > now):
        return [], soonest
    with transaction.atomic():
        for delivery, outcome in ended:
            _record(delivery, outcome, now)
        claimed = [each for kind in ALLOWANCES for each in _claim(kind, in_flight, now)]
    later = Delivery.objects.filter(not_before__gt=now).order_by("not_before")
    return claimed, later.values_list("not_before", flat=True).first()


@transaction.atomic
def hand_back(ended: Sequence[tuple[Delivery, Outcome]], unfinished: Sequence[Delivery]) -> None:
    now = clock.now()
    for delivery, outcome in ended:
        _record(delivery, outcome, now)
    for delivery in unfinished:
        _held(delivery).update(not_before=now)


def forget_old() -> None:
    Delivery.objects.filter(id__lt=first_id_at(clock.now() - KEPT_FOR), not_before=None).delete()
    # These were queued while their destination was being deleted.
    waiting = Delivery.objects.filter(not_before__isnull=False)
    waiting.exclude(destination__in=Destination.objects.all()).delete()


def _claim(kind: str, in_flight: Sequence[Delivery], now: datetime) -> list[Delivery]:
    allowance, claimed = ALLOWANCES[kind], list[Delivery]()
    busy = Counter(each.destination_id for each in in_flight if each.destination.kind == kind)
    # A run's events are first tried in order. One that has failed holds up no other.
    earlier = Delivery.objects.filter(
        run=OuterRef("run"),
        destination=OuterRef("destination"),
        seq__lt=OuterRef("seq"),
        not_before__isnull=False,
        failures=0,
    )
    due = Delivery.objects.filter(~Exists(earlier), not_before__lte=now, destination__kind=kind)
    due = due.select_related("destination").order_by("not_before")
    while room := min(allowance.at_once - busy.total(), allowance.at_once_each):
        full = [key for key, count in busy.items() if count >= allowance.at_once_each]
        found = list(due.exclude(destination__in=full)[:room])
        for delivery in found:
            if busy[delivery.destination_id] < allowance.at_once_each and _lease(delivery, now):
                busy[delivery.destination_id] += 1
                claimed.append(delivery)
        if len(found) < room:
            break
    return claimed


def _lease(delivery: Delivery, now: datetime) -> bool:
    if delivery.asks and not Checkpoint.objects.filter(id=delivery.asks, closed_at=None).exists():
        text = _("It no longer waited for an answer.")
        _held(delivery).update(status=DeliveryStatus.SKIPPED, not_before=None, outcome=text)
        return False
    won = _held(delivery).update(attempts=delivery.attempts + 1, not_before=now + LEASE, attempted_at=now)
    delivery.attempts += 1
    return bool(won)


def _held(delivery: Delivery) -> QuerySet[Delivery]:
    """The row, unless another worker has claimed it since it was read, or it was settled."""
    return Delivery.objects.filter(id=delivery.id, attempts=delivery.attempts, not_before__isnull=False)


def _record(delivery: Delivery, outcome: Outcome, now: datetime) -> None:
    failures = delivery.failures + 1
    if outcome.delivered:
        # Even if its destination was paused meanwhile, it has arrived.
        arrived = Delivery.objects.filter(id=delivery.id, attempts=delivery.attempts)
        arrived.update(status=DeliveryStatus.DELIVERED, not_before=None, outcome=outcome.text)
    elif outcome.gone:
        pause(delivery.destination_id, because=_("The receiver answered 410 Gone, so this was paused."))
    elif failures >= ALLOWANCES[delivery.destination.kind].failures:
        _held(delivery).update(
            status=DeliveryStatus.FAILED, failures=failures, not_before=None, outcome=outcome.text
        )
    else:
        backoff = FIRST_PAUSE_SECONDS * PAUSE_GROWTH**delivery.failures * random.uniform(1, 1.2)
        wait = timedelta(seconds=min(max(backoff, outcome.retry_after), LONGEST_PAUSE_SECONDS))
        _held(delivery).update(failures=failures, not_before=now + wait, outcome=outcome.text)
