"""Holds a download back to its client's speed. Daphne would take all of it into memory at once."""

import asyncio
from typing import Any


class Pace:
    """Twisted tells a request's producer when the connection's buffer fills, and when it has drained."""

    def __init__(self) -> None:
        self.writable = asyncio.Event()
        self.writable.set()

    def pauseProducing(self) -> None:
        self.writable.clear()

    def resumeProducing(self) -> None:
        self.writable.set()

    stopProducing = resumeProducing


def paced(pages: Any) -> Any:
    """Wraps an ASGI application for HTTP."""

    async def application(scope: Any, receive: Any, send: Any) -> None:
        async def send_when_read(message: Any) -> None:
            # Daphne's `send` is a partial function of the request, which loses its channel with its client.
            if not message.get("more_body") or not (channel := send.args[0].channel):
                return await send(message)
            channel.registerProducer(pace := Pace(), True)
            try:
                await send(message)
                await pace.writable.wait()
            finally:
                channel.unregisterProducer()

        await pages(scope, receive, send_when_read)

    return application
