"""The embedded model: llama.cpp in a process of its own, which every OPC process on the machine shares."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec

from django.conf import settings
from django.utils.translation import gettext

from opc_site.llm.embedded import catalog
from opc_site.llm.embedded.launches import Launch, join, stop_unused
from opc_site.llm.embedded.progress import Display
from opc_site.llm.messages import ModelError

__all__ = ["Embedded", "embedded_installed", "embedded_notice", "open_embedded", "stop_unused"]

POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Embedded:
    base_url: str
    api_key: str
    # The model that really answers, which for the default may be its stand-in.
    name: str
    window: int
    concurrency: int
    notice: str


_open: dict[str, tuple[Launch, Embedded]] = {}


async def open_embedded(name: str, progress: Callable[[str], None] | None = None) -> Embedded:
    """Returns a running server for the model, downloading and starting it if need be.

    Call it before each request, since a server that died comes back at another address.
    Cancelling ends only the wait: a download goes on for as long as an OPC process that asked for it lives.
    """
    _require_named(name)
    if (known := _open.get(name)) and known[0].running():
        return known[1]
    if not await asyncio.to_thread(embedded_installed):
        raise ModelError(
            "The embedded model needs OPC's `local` extra, which is not installed. Start OPC with "
            "`uv run --extra local opc serve`, or set OPC_MODEL and its API key to use another model.",
            retryable=False,
        )
    if settings.OPC_LOCAL_WINDOW < 256 or not 1 <= settings.OPC_LOCAL_SLOTS <= 64:
        raise ModelError(
            "Set OPC_LOCAL_WINDOW to at least 256 tokens, and OPC_LOCAL_SLOTS to a number from 1 to 64.",
            retryable=False,
        )
    while True:
        if embedded := await _wait_for_server(name, progress):
            return embedded
        await asyncio.sleep(POLL_SECONDS)


def embedded_installed() -> bool:
    return all(find_spec(module) for module in ("xllamacpp", "gguf", "huggingface_hub", "numpy"))


def embedded_notice(name: str) -> str:
    """What people must know about this model's answers, or nothing."""
    if not name and catalog.stand_in_marker().exists():
        return gettext(
            "OPC could not download its default model, so it uses %(model)s. This small model only shows "
            "the machinery: do not trust its answers. For real work, add a provider in Settings, set an API "
            "key such as OPENAI_API_KEY, or restart OPC where it can download 2.5 GB from huggingface.co."
        ) % {"model": catalog.STAND_IN}
    if name.startswith(catalog.TINY):
        return gettext(
            "%(model)s is a small model that only shows the machinery: do not trust its answers. For real "
            "work, add a provider in Settings, or set OPC_MODEL to a larger model."
        ) % {"model": name}
    return ""


def _require_named(name: str) -> None:
    # Any member can type a model's name, and a name makes this machine read a file or download gigabytes.
    if name and name not in settings.OPC_LOCAL_MODELS and f"local:{name}" != settings.OPC_MODEL:
        raise ModelError(
            f"The embedded model {name!r} is not allowed on this server. Use `local:` for the default "
            "one, or ask the operator to add this name to OPC_LOCAL_MODELS.",
            retryable=False,
        )


async def _wait_for_server(name: str, progress: Callable[[str], None] | None) -> Embedded | None:
    """None means that the last server was just ending, so the caller should ask again."""
    joined = await asyncio.to_thread(join, name)
    if not joined:
        return None
    launch, started_here = joined
    with ExitStack() as stack:
        # Workers share a terminal, so only the one that started the server draws on it.
        display = Display(stack, progress, bar=started_here)
        while True:
            running = launch.running()
            state = launch.state()
            if state.error:
                raise ModelError(state.error, retryable=state.retryable)
            if state.ended:
                return None
            if not running:
                raise ModelError(
                    "The embedded model's process ended while starting, perhaps for lack of memory or disk "
                    f"space. Free some, or choose a smaller model. Its log is {launch.log}.",
                    retryable=True,
                )
            if state.base_url:
                break
            display.show(state)
            await asyncio.sleep(POLL_SECONDS)
    embedded = Embedded(
        state.base_url, state.api_key, state.name, state.window, state.slots, embedded_notice(name)
    )
    _open[name] = launch, embedded
    return embedded
