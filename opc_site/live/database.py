"""The tailer's threads. Each keeps one connection, however many sockets are open."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from django.db import Error, connection

Result = TypeVar("Result")


class DatabaseThread:
    def __init__(self, name: str) -> None:
        self.executor = ThreadPoolExecutor(1, name)

    async def call(self, function: Callable[..., Result], *args: Any) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self.executor, _reconnecting, function, *args)


def _reconnecting(function: Callable[..., Result], *args: Any) -> Result:
    """Whatever comes here is safe to repeat, should it find its connection broken."""
    try:
        return function(*args)
    except Error:
        connection.close()
        return function(*args)


# Apart, so that neither a large page nor a rush of new sockets holds up events.
admitting = DatabaseThread("live-access")
reading = DatabaseThread("live-events")
drawing = DatabaseThread("live-pages")
