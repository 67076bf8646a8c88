"""Keeps a provider that the operator did not choose away from the server's secrets, network and memory."""

from collections.abc import AsyncIterator, Awaitable, Callable
from importlib import import_module
from typing import Any

import aiohttp
import httpx2

from opc_site.llm.endpoints import Endpoint
from opc_site.teams.addresses import guarded_connector

PROTOCOL_HEADERS = ("host", "content-length", "content-type", "accept", "anthropic-version")
ERROR_BYTES = 64 * 1024


def own_headers_only(endpoint: Endpoint) -> Callable[[httpx2.Request], Awaitable[None]]:
    """The SDKs add headers from the environment, some of them secret, that are meant for their vendor."""
    own = {"accept-encoding": "identity", "user-agent": "opc"}
    if endpoint.api_key:
        own["authorization"] = f"Bearer {endpoint.api_key}"

    async def replace_headers(request: httpx2.Request) -> None:
        kept = {name: request.headers[name] for name in PROTOCOL_HEADERS if name in request.headers}
        request.headers = httpx2.Headers(kept | own)

    return replace_headers


async def bound_response(response: httpx2.Response) -> None:
    """The SDKs would unpack any compressed body, and read all of an error."""
    response.headers.pop("content-encoding", None)
    if not response.is_success:
        response.stream = _Beginning(response.stream)


def guarded_transport(sdk: Any) -> httpx2.AsyncBaseTransport:
    # The SDKs offer no public way to give their aiohttp transport a connector.
    transport = import_module(f"{sdk.__name__}._vendor.httpx_aiohttp").AiohttpTransport
    return transport(client=aiohttp.ClientSession(connector=guarded_connector(limit=0)))


class _Beginning(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._stream:
            yield piece
            if (size := size + len(piece)) > ERROR_BYTES:
                return

    async def aclose(self) -> None:
        await self._stream.aclose()
