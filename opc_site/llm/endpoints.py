"""Where a provider is and how to speak to it, from the environment or from a team's settings."""

import os
import re
from dataclasses import dataclass, field
from typing import Literal

from django.conf import settings

from opc_site.llm.messages import ModelError
from opc_site.llm.models import Kind, Provider
from opc_site.teams.secrets import UnreadableSecret, decrypt

LOCAL = "local"
ADDRESS = re.compile(r"https?://([^\s/@]+@)?([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?(/\S*)?", re.IGNORECASE)
ADDRESSES: dict[str, str] = {
    Kind.OPENAI: "https://api.openai.com/v1",
    Kind.ANTHROPIC: "https://api.anthropic.com",
    Kind.GEMINI: "https://generativelanguage.googleapis.com/v1beta/openai",
}
# The variables that hold each built-in provider's key and address.
VARIABLES: dict[str, tuple[str, str]] = {
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "gemini": ("GEMINI_API_KEY", "GEMINI_BASE_URL"),
    "azure": ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"),
    "ollama": ("OLLAMA_API_KEY", "OLLAMA_HOST"),
}
BUILT_IN = (*VARIABLES, LOCAL)


@dataclass(frozen=True)
class Endpoint:
    slug: str
    kind: str
    base_url: str
    api_key: str = field(repr=False)
    # Only what the environment set may have the environment's headers. A team's address is guarded.
    origin: Literal["environment", "team", "embedded"]
    # Names the pool of calls in flight.
    key: str
    concurrency: int
    schema_mode: bool = False
    window: int | None = None
    max_output: int | None = None


def read_environment() -> dict[str, str]:
    return {name: os.environ.get(name, "").strip() for names in VARIABLES.values() for name in names}


def configured_by_environment() -> list[str]:
    return [slug for slug, names in VARIABLES.items() if any(os.environ.get(name) for name in names)]


def from_environment(slug: str, environment: dict[str, str]) -> Endpoint:
    key_name, address_name = VARIABLES[slug]
    key, address, kind = environment[key_name], environment[address_name], slug
    if slug == Kind.OLLAMA:
        address = _ollama_address(address)
    elif not address and (not key or slug == Kind.AZURE):
        missing = address_name if key else key_name
        raise ModelError(
            f"The provider “{slug}” is not set up. Set {missing} and restart OPC, "
            "or add a provider in Settings.",
            retryable=False,
        )
    elif slug == Kind.OPENAI and address:
        kind = Kind.COMPATIBLE
    if address and not ADDRESS.fullmatch(address):
        raise ModelError(f"{address_name} must be an address such as http://localhost:8080.", retryable=False)
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{key_name} has characters that no key has. Copy the key again.", retryable=False)
    return Endpoint(
        slug=slug,
        kind=kind,
        base_url=_base_url(kind, address),
        api_key=key,
        origin="environment",
        key=slug,
        concurrency=settings.OPC_MODEL_CONCURRENCY,
        schema_mode=kind == Kind.OLLAMA,
    )


def from_provider(provider: Provider) -> Endpoint:
    try:
        key = decrypt(provider.encrypted_key)
    except UnreadableSecret as error:
        raise ModelError(f"The key of “{provider.slug}” cannot be read. {error}", retryable=False) from None
    return Endpoint(
        slug=provider.slug,
        kind=provider.kind,
        base_url=_base_url(provider.kind, provider.base_url),
        api_key=key,
        origin="team",
        key=f"team:{provider.id}",
        concurrency=provider.concurrency,
        schema_mode=provider.schema_mode,
        window=provider.window,
        max_output=provider.max_output,
    )


def _base_url(kind: str, address: str) -> str:
    """Accepts an address as each vendor's own pages show it."""
    address = (address or ADDRESSES[kind]).rstrip("/").removesuffix("/chat/completions")
    if kind == Kind.AZURE:
        return address.partition("/openai/")[0].removesuffix("/openai") + "/openai/v1"
    if kind == Kind.OLLAMA:
        return address.removesuffix("/v1") + "/v1"
    return address.removesuffix("/v1") if kind == Kind.ANTHROPIC else address


def _ollama_address(host: str) -> str:
    """OLLAMA_HOST may leave out the scheme and the port, and may be the address that Ollama listens on."""
    if "://" in host:
        return host
    name, _, port = host.rpartition(":") if re.search(r":\d+$", host) else (host, "", "11434")
    return f"http://{'127.0.0.1' if name in ('', '0.0.0.0', '[::]') else name}:{port}"
