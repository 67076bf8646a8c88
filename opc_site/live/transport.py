"""Two limits that ASGI cannot express under Daphne, which reads and writes ahead of the application."""

import asyncio
from typing import Any

import orjson
from daphne import http_protocol

from opc_site import limits

BODY_BYTES = limits.UPLOAD_BYTES + limits.FORM_BYTES
TOO_LARGE = (
    f"One request can carry {limits.UPLOAD_BYTES // limits.MB} MB of files at most. "
    "Send fewer at a time, or split the file."
)


class BoundedRequest(http_protocol.WebRequest):
    """Answers 413 as soon as a body is known to be too large, and stores no more of it."""

    received = 0
    refused = False

    def gotLength(self, length: int | None) -> None:
        # Twisted would parse each form in memory, for nobody.
        self._parsePOSTFormSubmission = False
        super().gotLength(length)
        if length and length > BODY_BYTES:
            self.requestHeaders.removeHeader(b"Expect")
            self.refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        if self.received > BODY_BYTES and not self.refused:
            self.refuse()
        if not self.refused:
            super().handleContentChunk(data)

    def process(self) -> Any:
        # Closing any earlier would reset the connection, and a client still sending would lose the answer.
        return self.loseConnection() if self.refused else super().process()

    def refuse(self) -> None:
        self.refused = True
        if self.channel._path.startswith(b"/api/"):
            kind, body = b"application/json", orjson.dumps({"detail": TOO_LARGE})
        else:
            kind, body = b"text/plain", TOO_LARGE.encode()
        headers = b"Connection: close\r\nContent-Type: %b\r\nContent-Length: %d" % (kind, len(body))
        self.channel.write(b"HTTP/1.1 413 Content Too Large\r\n%b\r\n\r\n%b" % (headers, body))


def bound_request_bodies() -> None:
    http_protocol.WebRequest = BoundedRequest


class Flow:
    """Whether a socket's client keeps up. Twisted tells its producer; Daphne would buffer without end."""

    def __init__(self, send: Any) -> None:
        # Daphne's `send` is a partial function of the connection's protocol.
        self.transport = send.args[0].transport
        self.writable = asyncio.Event()
        self.writable.set()
        self.transport.unregisterProducer()
        self.transport.registerProducer(self, True)

    def pauseProducing(self) -> None:
        self.writable.clear()

    def resumeProducing(self) -> None:
        self.writable.set()

    stopProducing = resumeProducing

    def release(self) -> None:
        """Comes before closing: Twisted keeps a connection open for as long as it has a producer."""
        self.transport.unregisterProducer()

    def abort(self) -> None:
        self.transport.abortConnection()
