"""The duty that sends deliveries."""

import asyncio
import logging
import time
from functools import partial
from typing import NoReturn

from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.engine.clock import clock
from opc_site.engine.duties import Post, until
from opc_site.integrations.models import Delivery, DestinationKind
from opc_site.integrations.outbound import leases
from opc_site.integrations.outbound.attempts import Outcome
from opc_site.integrations.outbound.notifying import notify
from opc_site.integrations.outbound.posting import post_webhook
from opc_site.teams.secrets import UnreadableSecret, decrypt

log = logging.getLogger(__name__)

SCAN_SECONDS = 5.0
DRAIN_SECONDS = 2.0
SWEEP_SECONDS = 3600

Sending = dict[asyncio.Task[Outcome], Delivery]


async def deliver_forever(post: Post) -> NoReturn:
    sending: Sending = {}
    sweep_at = time.monotonic() + SWEEP_SECONDS / 60
    try:
        while True:
            post.woken.clear()
            exchange = partial(leases.exchange, _take_ended(sending), list(sending.values()))
            step = asyncio.ensure_future(post.call(exchange))
            try:
                await asyncio.shield(step)
            finally:
                # The commit goes ahead even if this is cancelled, and what it claims must not be forgotten.
                claimed, next_at = await step
                for delivery in claimed:
                    task = asyncio.create_task(_attempt(delivery))
                    task.add_done_callback(lambda _task: post.woken.set())
                    sending[task] = delivery
            if time.monotonic() > sweep_at:
                sweep_at = time.monotonic() + SWEEP_SECONDS
                await post.call(leases.forget_old)
            pause = (next_at - clock.now()).total_seconds() if next_at else SCAN_SECONDS
            await until(post.woken, min(pause, SCAN_SECONDS))
    finally:
        await _drain(post, sending)


def _take_ended(sending: Sending) -> list[tuple[Delivery, Outcome]]:
    return [(sending.pop(task), task.result()) for task in list(sending) if task.done()]


async def _drain(post: Post, sending: Sending) -> None:
    if sending:
        await asyncio.wait(sending, timeout=DRAIN_SECONDS)
        ended = _take_ended(sending)
        for task in sending:
            task.cancel()
        await asyncio.gather(*sending, return_exceptions=True)
        await post.call(partial(leases.hand_back, ended, list(sending.values())))


async def _attempt(delivery: Delivery) -> Outcome:
    send = post_webhook if delivery.destination.kind == DestinationKind.WEBHOOK else notify
    try:
        async with asyncio.timeout(limits.DELIVERY_SECONDS):
            return await send(delivery, decrypt(delivery.destination.encrypted_secret))
    except TimeoutError:
        return Outcome(False, _("No answer within %d seconds.") % limits.DELIVERY_SECONDS)
    except UnreadableSecret as error:
        return Outcome(False, str(error))
    except Exception:
        log.exception("Could not send the delivery %s.", delivery.id)
        return Outcome(False, _("This is a fault in OPC. The server's log has the cause."))
