"""Lets a view wait for as long as a run takes, without holding one of the few threads that serve requests."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from django.db import close_old_connections
from django.http import HttpResponse

THREADS = 32

Result = TypeVar("Result")

threads = ThreadPoolExecutor(THREADS, "request")


async def on_a_thread(function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Result:
    """For what blocks, such as a query. Like a request, it gives its connection back."""

    def visit() -> Result:
        close_old_connections()
        try:
            return function(*args, **kwargs)
        finally:
            close_old_connections()

    return await asyncio.get_running_loop().run_in_executor(threads, visit)


class Handover(HttpResponse):
    """What a view returns to write its reply later, on the event loop, as an ASGI application would."""

    status_code = 202

    async def reply(self, scope: Any, send: Any) -> None:
        raise NotImplementedError

    async def left(self) -> None:
        """The client has gone, and `reply` was cancelled."""

    async def serve(self, scope: Any, send: Any) -> None:
        """The reply also gets the headers that views and middleware have put on this object."""
        del self["Content-Type"], self["Content-Length"]
        ours = [(name.encode(), value.encode("latin-1")) for name, value in self.items()]

        async def send_with_headers(message: Any) -> None:
            if message["type"] == "http.response.start":
                message = {**message, "headers": [*ours, *message["headers"]]}
            await send(message)

        await self.reply(scope, send_with_headers)
