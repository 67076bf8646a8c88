"""The vendors' SDK clients: one for each endpoint on each event loop."""

import asyncio
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from opc_site.llm.endpoints import Endpoint
from opc_site.llm.models import Kind

CONNECT_SECONDS = 15
# Below the five seconds after which several servers close an idle connection.
KEEP_ALIVE_SECONDS = 4
LOOPBACK = ("127.0.0.1", "localhost", "::1")
PROTOCOL_HEADERS = ("host", "content-length", "content-type", "accept", "anthropic-version")

_imported: dict[str, Any] = {}
_clients: dict[asyncio.AbstractEventLoop, dict[Endpoint, Any]] = {}


async def import_once(name: str) -> Any:
    """These imports take up to a second, which the calls in flight on this loop cannot spare."""
    if name not in _imported:
        _imported[name] = await asyncio.to_thread(import_module, name)
    return _imported[name]


async def sdk_for(endpoint: Endpoint) -> Any:
    return await import_once("anthropic" if endpoint.kind == Kind.ANTHROPIC else "openai")


def client_for(endpoint: Endpoint, sdk: Any) -> Any:
    clients = _clients.setdefault(asyncio.get_running_loop(), {})
    if endpoint not in clients:
        clients[endpoint] = _connect(endpoint, sdk)
    return clients[endpoint]


async def close_clients() -> None:
    """Closes the running loop's connections. Call it before the loop ends."""
    for client in _clients.pop(asyncio.get_running_loop(), {}).values():
        await client.close()


def _connect(endpoint: Endpoint, sdk: Any) -> Any:
    import httpx2

    async def own_headers_only(request: httpx2.Request) -> None:
        # The SDKs add headers from the environment, some of them secret, that are meant for the vendor.
        kept = {name: request.headers[name] for name in PROTOCOL_HEADERS if name in request.headers}
        request.headers = httpx2.Headers({**kept, "accept-encoding": "identity", "user-agent": "opc"})
        if endpoint.api_key:
            request.headers["authorization"] = f"Bearer {endpoint.api_key}"

    # Zero lifts aiohttp's cap: the engine limits the calls in flight.
    options: dict[str, Any] = {
        "limits": httpx2.Limits(max_connections=0, keepalive_expiry=KEEP_ALIVE_SECONDS)
    }
    if endpoint.origin != "environment" or endpoint.slug not in (Kind.OPENAI, Kind.ANTHROPIC):
        options["event_hooks"] = {"request": [own_headers_only]}
    if endpoint.origin == "team":
        options["transport"] = _guarded_transport(sdk)
    if endpoint.origin == "team" or urlsplit(endpoint.base_url).hostname in LOOPBACK:
        options["trust_env"] = False
    client = sdk.AsyncAnthropic if endpoint.kind == Kind.ANTHROPIC else sdk.AsyncOpenAI
    return client(
        base_url=endpoint.base_url,
        # Given no key, an SDK would take the environment's.
        api_key=endpoint.api_key or "none",
        max_retries=0,
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        http_client=sdk.DefaultAioHttpClient(follow_redirects=False, **options),
    )


def _guarded_transport(sdk: Any) -> Any:
    import aiohttp

    from opc_site.teams.addresses import guarded_connector

    # The SDKs offer no public way to give their aiohttp transport a connector.
    transport = import_module(f"{sdk.__name__}._vendor.httpx_aiohttp").AiohttpTransport
    return transport(client=aiohttp.ClientSession(connector=guarded_connector(limit=0)))
