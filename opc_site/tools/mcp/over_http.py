"""The transport to a server that is a URL: streamable HTTP, through the address guard."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache
from ssl import SSLContext
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from opc_site.limits import MCP_MESSAGE_BYTES
from opc_site.teams.addresses import AddressRefused, resolve_public
from opc_site.tools.mcp.server import Server

CONNECT_SECONDS = 10

# Reading them takes a fifth of a second.
system_certificates = cache(httpx2.create_ssl_context)


class NotDelivered(httpx2.TransportError):
    """The request certainly took no effect."""


class BadAnswer(httpx2.TransportError):
    """What came back does not say whether the request took effect."""


class Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self.stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self.stream:
            size += len(chunk)
            if size > MCP_MESSAGE_BYTES:
                raise BadAnswer(f"It sent a message of more than {MCP_MESSAGE_BYTES:,} bytes.")
            yield chunk

    async def aclose(self) -> None:
        await self.stream.aclose()


class GuardedTransport(httpx2.AsyncHTTPTransport):
    """Connects only to the addresses that the guard has judged, for every request and redirect."""

    def __init__(self, certificates: SSLContext, forgotten: Callable[[], None]) -> None:
        super().__init__(verify=certificates)
        self.forgotten = forgotten

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        response = await self.deliver(request)
        # A restarted server should answer 404 to a session that it has forgotten. Many answer 400.
        if response.status_code == 400 and request.method == "POST" and "mcp-session-id" in request.headers:
            self.forgotten()
        if error := fault(request, response):
            await response.aclose()
            raise error
        response.stream = Bounded(response.stream)
        return response

    async def deliver(self, request: httpx2.Request) -> httpx2.Response:
        host = request.url.raw_host.decode()
        port = request.url.port or (443 if request.url.scheme == "https" else 80)
        try:
            *others, last = await resolve_public(host, port)
            for address in others:
                with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                    return await super().handle_async_request(pinned(request, address))
            return await super().handle_async_request(pinned(request, last))
        except AddressRefused as refusal:
            raise NotDelivered(str(refusal)) from None
        except (OSError, httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise NotDelivered(f"No connection to {host}:{port} ({str(error) or 'timed out'}).") from None


def pinned(request: httpx2.Request, address: str) -> httpx2.Request:
    return httpx2.Request(
        request.method,
        request.url.copy_with(host=address),
        headers=request.headers,
        stream=request.stream,
        extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
    )


def fault(request: httpx2.Request, response: httpx2.Response) -> httpx2.TransportError | None:
    """What the package would report without its cause, or could not bound."""
    status = response.status_code
    if response.headers.get("content-encoding", "identity") != "identity":
        return BadAnswer("It compressed its answer, though it was asked not to.")
    # An older server answers this probe with any error, and the package then greets it the older way.
    if request.method != "POST" or request.headers.get("mcp-method") == "server/discover":
        return None
    if status in (401, 403):
        return NotDelivered(f"It answered HTTP {status}. Check its headers.")
    if status == 405 or (status == 404 and "mcp-protocol-version" not in request.headers):
        return NotDelivered(f"It answered HTTP {status}. Check that this is its streamable HTTP endpoint.")
    if status == 429:
        return NotDelivered("It answered HTTP 429: too many requests.")
    return BadAnswer(f"It answered HTTP {status}.") if status >= 500 else None


@asynccontextmanager
async def open_http(server: Server, forgotten: Callable[[], None]) -> AsyncIterator[Any]:
    """Calls `forgotten` when the server seems to have lost this connection's session."""
    transport = GuardedTransport(await asyncio.to_thread(system_certificates), forgotten)
    headers = httpx2.Headers(server.secrets)
    headers["accept-encoding"] = "identity"
    timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
    async with (
        httpx2.AsyncClient(transport=transport, headers=headers, timeout=timeout, trust_env=False) as client,
        streamable_http_client(
            server.url, http_client=client, max_sse_event_size=None, keep_open_on_network_error=True
        ) as streams,
    ):
        yield streams
