"""The vendors' SDK clients: one for each endpoint on each event loop."""

import asyncio
from errno import ECONNRESET, EPIPE
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from opc_site.llm.endpoints import Endpoint, configured_by_environment
from opc_site.llm.models import Kind

CONNECT_SECONDS = 15
# Below the five seconds after which several servers close an idle connection.
KEEP_ALIVE_SECONDS = 4
RESENDS = 2
LOOPBACK = ("127.0.0.1", "localhost", "::1")
OPTIONS = {"headers": {"Content-Type": "application/json"}}

_imported: dict[str, Any] = {}
_clients: dict[asyncio.AbstractEventLoop, dict[Endpoint, Any]] = {}


async def import_once(name: str) -> Any:
    """These imports take up to a second, which the calls in flight on this loop cannot spare."""
    if name not in _imported:
        _imported[name] = await asyncio.to_thread(import_module, name)
    return _imported[name]


def first_call_imports() -> list[str]:
    """What a call to the installation's default model imports."""
    default = settings.OPC_MODEL.partition(":")[0] or "".join(configured_by_environment())
    return ["anthropic" if default == Kind.ANTHROPIC else "openai", "aiohttp", "genai_prices.data"]


async def sdk_for(endpoint: Endpoint) -> Any:
    return await import_once("anthropic" if endpoint.kind == Kind.ANTHROPIC else "openai")


async def post(endpoint: Endpoint, path: str, body: bytes) -> Any:
    """The open response to a request. Raises the SDK's errors."""
    sdk = await sdk_for(endpoint)
    import httpx2

    loop = asyncio.get_running_loop()
    clients = _clients.setdefault(loop, {})
    if reusing := endpoint in clients:
        client = clients[endpoint]
    else:
        client = clients[endpoint] = _connect(endpoint, sdk)
    resends, started = RESENDS if reusing else 0, loop.time()
    while True:
        try:
            # The SDK's typed methods would encode the body more slowly, and import all of their types.
            return await client.post(
                path, cast_to=httpx2.Response, content=body, options=OPTIONS, stream=True
            )
        except sdk.APIConnectionError as error:
            # llama.cpp closes its connection after each stream, having said that it would keep it open.
            if not (resends and loop.time() - started < 1 and _was_closed(error)):
                raise
            resends -= 1


async def close_clients() -> None:
    """Closes the running loop's connections. Call it before the loop ends."""
    for client in _clients.pop(asyncio.get_running_loop(), {}).values():
        await client.close()


def _was_closed(error: BaseException | None) -> bool:
    from aiohttp import ServerDisconnectedError

    while error and not isinstance(error, ServerDisconnectedError):
        if isinstance(error, ConnectionResetError) or getattr(error, "errno", None) in (ECONNRESET, EPIPE):
            break
        error = error.__cause__
    return error is not None


def _connect(endpoint: Endpoint, sdk: Any) -> Any:
    import httpx2

    from opc_site.llm import isolation

    # Zero lifts aiohttp's cap: the engine limits the calls in flight.
    options: dict[str, Any] = {
        "limits": httpx2.Limits(max_connections=0, keepalive_expiry=KEEP_ALIVE_SECONDS)
    }
    hooks: dict[str, list[Any]] = {}
    if endpoint.origin != "environment" or endpoint.slug not in (Kind.OPENAI, Kind.ANTHROPIC):
        hooks["request"] = [isolation.own_headers_only(endpoint)]
    if endpoint.origin == "team":
        hooks["response"] = [isolation.bound_response]
        options["transport"] = isolation.guarded_transport(sdk)
    if endpoint.origin == "team" or urlsplit(endpoint.base_url).hostname in LOOPBACK:
        # A proxy would connect in the guard's stead, and cannot reach this machine's loopback.
        options["trust_env"] = False
    client = sdk.AsyncAnthropic if endpoint.kind == Kind.ANTHROPIC else sdk.AsyncOpenAI
    return client(
        base_url=endpoint.base_url,
        # Given no key, an SDK would take the environment's.
        api_key=endpoint.api_key or "none",
        max_retries=0,
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        http_client=sdk.DefaultAioHttpClient(follow_redirects=False, event_hooks=hooks, **options),
    )
