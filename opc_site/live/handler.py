"""Serves each request in one visit to a lasting thread.

Django's own ASGI handler starts a thread for every request, crosses to it and back several times, and with
SQLite opens the database anew in it. That serves asynchronous views, and OPC has none.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any

from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, get_script_prefix
from django.db import close_old_connections
from django.http import HttpResponseBase
from django.urls import set_script_prefix

THREADS = 32


class PooledHandler(ASGIHandler):
    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        self.threads = ThreadPoolExecutor(THREADS, "request")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        loop = asyncio.get_running_loop()
        with suppress(RequestAborted), await self.read_body(receive) as body:
            response = await loop.run_in_executor(self.threads, self.respond, scope, body)
            if not response.streaming:
                return await self.send_response(response, send)
            try:
                await self.stream(response, receive, send)
            finally:
                await loop.run_in_executor(self.threads, response.close)

    def respond(self, scope: Any, body: IO[bytes]) -> HttpResponseBase:
        set_script_prefix(get_script_prefix(scope))
        signals.request_started.send(sender=type(self), scope=scope)
        request, refusal = self.create_request(scope, body)
        response = self.get_response(request) if request else refusal
        assert response is not None
        if response.streaming:
            close_old_connections()
        else:
            response.close()
        return response

    async def stream(self, response: HttpResponseBase, receive: Any, send: Any) -> None:
        """Ends early if the client leaves, which is the only message that can still come."""
        tasks = [asyncio.create_task(self.send_response(response, send)), asyncio.create_task(receive())]
        try:
            done, _pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        for task in done:
            task.result()
