"""Asks Apprise, in a process of its own, to read a notifier's address or to send to it."""

import asyncio
import os
import sys
from contextlib import suppress
from typing import Any

import orjson
from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.integrations.models import Delivery
from opc_site.integrations.outbound.attempts import Outcome
from opc_site.teams.addresses import check_url
from opc_site.text import storable

PROGRAM = "opc_site.integrations.outbound.apprise_process"
URL_CHARACTERS = 2000
# No proxy, which would hide the real host, and none of the server's keys.
INHERITED = ("PYTHONPATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE")


def identify_service(url: str) -> str:
    """The name of the service that the address is for. Raises ValidationError if OPC will not send there."""
    if "://" not in url or len(url) > URL_CHARACTERS or not url.isprintable():
        raise ValidationError(_("Enter the service's address, such as tgram://BOT_TOKEN/CHAT_ID."))
    try:
        answer = asyncio.run(asyncio.wait_for(_ask(url=url), limits.DELIVERY_SECONDS))
    except TimeoutError:
        raise ValidationError(_("The server was too busy to check the address. Try again.")) from None
    if answer["error"]:
        raise ValidationError(answer["error"])
    if answer["server"]:
        check_url(f"http://{answer['server']}")
    return answer["service"]


async def notify(delivery: Delivery, url: str) -> Outcome:
    title, _break, body = delivery.body.partition("\n")
    answer = await _ask(url=url, title=title, body=body)
    return Outcome(not answer["error"], storable(answer["error"]) or _("Sent."))


async def _ask(**request: str) -> Any:
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", PROGRAM),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        # Otherwise requests would offer the server's own ~/.netrc to the host.
        env=environment | {"NETRC": os.devnull},
    )
    try:
        given = orjson.dumps({"allow_hosts": settings.OPC_ALLOW_HOSTS, **request})
        output, _errors = await process.communicate(given)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    return orjson.loads(output) if output else {"error": _("Apprise could not use this address.")}
