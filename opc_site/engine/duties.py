"""Background work that is not a turn. Every worker carries every duty, so each claims its work by the row."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn

from opc_site.engine import bus


@dataclass(frozen=True)
class Post:
    """What a shift lends to one duty."""

    # Runs a function on the worker's database thread, and again after an outage.
    call: Callable[[Callable[[], Any]], Awaitable[Any]]
    woken: asyncio.Event = field(default_factory=asyncio.Event)


Duty = Callable[[Post], Awaitable[NoReturn]]

DUTIES: dict[str, Duty] = {}


def register_duty(name: str, duty: Duty) -> None:
    """It runs until its worker stops, and is started again if it raises."""
    DUTIES[name] = duty


def wake_duty(name: str) -> None:
    """Sets `woken` in every worker once the transaction commits. A hint can be lost, so a duty also scans."""
    bus.publish(bus.WORK, [{"duty": name}])


async def until(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
