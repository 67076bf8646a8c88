"""Keeps the usage tallies current, so that whoever opens the Usage page does not wait for them."""

import asyncio
import logging
from typing import NoReturn

from django.db import DatabaseError, connection

from opc_site.engine.usage.tallying import tally_settled_calls

log = logging.getLogger(__name__)

PAUSE_SECONDS = 60


async def tally_forever() -> NoReturn:
    while True:
        await asyncio.sleep(PAUSE_SECONDS)
        await asyncio.to_thread(_tally)


def _tally() -> None:
    try:
        tally_settled_calls()
    except DatabaseError as error:
        log.warning("Could not add up usage, and will try again: %s", error)
    finally:
        connection.close()
