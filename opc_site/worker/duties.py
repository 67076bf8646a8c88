"""The boundary around a registered duty: a fault in one must not end the shift and its turns."""

import asyncio
import logging
from typing import NoReturn

from opc_site.engine.duties import DUTIES, Post

log = logging.getLogger(__name__)

PAUSE_SECONDS = 5


async def keep_up(name: str, post: Post) -> NoReturn:
    while True:
        try:
            await DUTIES[name](post)
        except Exception:
            log.exception("The duty %r failed, and will start again.", name)
            # A fault while it was being stopped has taken the cancellation's place.
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from None
        await asyncio.sleep(PAUSE_SECONDS)
