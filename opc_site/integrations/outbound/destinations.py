"""Every write to webhooks and notifiers. Preparing one uses the network, so no transaction spans it."""

import base64
import secrets
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.integrations.models import DeliveryStatus, Destination, DestinationKind
from opc_site.integrations.outbound import bodies
from opc_site.integrations.outbound.notifying import identify_service
from opc_site.teams.addresses import check_url
from opc_site.teams.secrets import decrypt, encrypt

SAVED = ["name", "url", "service", "events", "active", "origin"]


def prepare_destination(
    *,
    destination: Destination,
    origin: str,
    url: str | None = None,
    name: str | None = None,
    events: Sequence[str] | None = None,
    active: bool | None = None,
) -> Destination:
    """Changes a `Webhook` or a `Notifier` in memory. A notifier keeps its address if `url` is empty."""
    if destination._state.adding:
        _begin(destination)
    destination.origin = origin
    if name is not None:
        destination.name = name
    if active is not None:
        destination.active = active
    if events is not None:
        destination.events = _known_events(destination.kind, events)
    try:
        if destination.kind == DestinationKind.NOTIFIER:
            if url or not destination.encrypted_secret:
                destination.service = identify_service(url or "")
                destination.encrypted_secret = encrypt(url or "")
        elif url is not None or not destination.url:
            check_url(url or "")
            destination.url = url or ""
    except ValidationError as error:
        raise ValidationError({"url": error.messages}) from None
    destination.clean_fields()
    return destination


@transaction.atomic
def save_destination(*, destination: Destination) -> str:
    """Gives a new webhook's signing secret, which is not shown again."""
    is_webhook = destination.kind == DestinationKind.WEBHOOK
    if destination._state.adding:
        destination.save()
        return decrypt(destination.encrypted_secret) if is_webhook else ""
    # A form that was open while the secret was replaced must not bring the old one back.
    destination.save(update_fields=SAVED if is_webhook else [*SAVED, "encrypted_secret"])
    if not destination.active:
        pause(destination.id, because="It was paused before this was delivered.")
    return ""


def pause(destination_id: str, *, because: str) -> None:
    """What was waiting counts as failed, so it can be sent again later."""
    Destination.objects.filter(id=destination_id).update(active=False)
    waiting = Destination(id=destination_id).deliveries.filter(status=DeliveryStatus.PENDING)
    waiting.update(status=DeliveryStatus.FAILED, not_before=None, outcome=because)


def replace_secret(*, webhook: Destination) -> str:
    webhook.encrypted_secret = encrypt(secret := _new_secret())
    webhook.save(update_fields=["encrypted_secret"])
    return secret


def delete_destination(*, destination: Destination) -> None:
    destination.delete()


def _begin(destination: Destination) -> None:
    if destination.team.destinations.count() >= limits.DESTINATIONS:
        text = _("A team can have %d webhooks and notifiers. Delete one first.")
        raise ValidationError(text % limits.DESTINATIONS)
    destination.kind = DestinationKind(str(destination._meta.model_name))
    destination.events = bodies.DEFAULT[destination.kind]
    if destination.kind == DestinationKind.WEBHOOK:
        destination.encrypted_secret = encrypt(_new_secret())


def _new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def _known_events(kind: str, events: Sequence[str]) -> list[str]:
    offered = bodies.OFFERED[kind]
    if not set(events) <= set(offered):
        raise ValidationError({"events": _("Choose among: %s.") % ", ".join(offered)})
    return [each for each in offered if each in events] or bodies.DEFAULT[kind]
