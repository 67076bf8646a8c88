"""From a name such as `openai:gpt-5` to a model that can be called."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from asgiref.sync import async_to_sync
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Exists, QuerySet
from django.utils.translation import gettext as _

from opc_site.llm import ollama
from opc_site.llm.clients import import_once
from opc_site.llm.embedded import embedded_installed, embedded_notice
from opc_site.llm.endpoints import (
    BUILT_IN,
    LOCAL,
    VARIABLES,
    Endpoint,
    from_environment,
    from_provider,
    read_environment,
)
from opc_site.llm.local import open_local
from opc_site.llm.messages import ModelError
from opc_site.llm.models import Kind, Price, Provider
from opc_site.llm.prices import FREE, FixedPrice, Listing, find_listing, team_price
from opc_site.llm.resolved import Model
from opc_site.prepared import prepared
from opc_site.teams.models import Team
from opc_site.text import storable

# What a vendor's key alone selects: its model for everyday work, not its dearest.
VENDOR_DEFAULTS = {"openai": "gpt-6.1-sol", "anthropic": "claude-sonnet-5-6", "gemini": "gemini-3.8-flash"}
REF_CHARACTERS = 200
ASSUMED_WINDOW = 128_000
VENDOR_MAX_OUTPUT = 16_384
SERVER_MAX_OUTPUT = 8192

Progress = Callable[[str], None]


@dataclass
class Catalog:
    default: str
    providers: dict[str, Provider]
    prices: dict[str, Price]
    environment: dict[str, str] = field(default_factory=read_environment, repr=False)
    opened: dict[str, Model] = field(default_factory=dict)

    async def open(self, ref: str, progress: Progress | None = None) -> Model:
        """The model that `ref` names, or the default for "". It uses no database."""
        if ref not in self.opened:
            self.opened[ref] = await self._open(ref or await self.default_ref(), progress)
        return self.opened[ref]

    async def default_ref(self) -> str:
        if chosen := self.default or settings.OPC_MODEL.strip():
            return chosen
        for vendor, name in VENDOR_DEFAULTS.items():
            if self.environment[VARIABLES[vendor][0]]:
                return f"{vendor}:{name}"
        name = await ollama.newest_model(from_environment(Kind.OLLAMA.value, self.environment))
        return f"ollama:{name}" if name else f"{LOCAL}:"

    def endpoint(self, slug: str) -> Endpoint:
        if slug in self.providers:
            return from_provider(self.providers[slug])
        return from_environment(slug, self.environment)

    async def _open(self, ref: str, progress: Progress | None) -> Model:
        if fault := _fault(ref, self.providers):
            raise ModelError(fault, retryable=False)
        slug, name = split_ref(ref)
        if slug == LOCAL:
            return await open_local(name, progress)
        endpoint = self.endpoint(slug)
        price: FixedPrice | Listing | None
        if endpoint.kind == Kind.OLLAMA and not ollama.is_hosted(name):
            price, window = FREE, endpoint.window or await ollama.loaded_window(endpoint, name)
        else:
            await import_once("genai_prices.data")
            price = listing = find_listing(endpoint, name)
            window = endpoint.window or (listing and listing.window) or ASSUMED_WINDOW
        ref = f"{slug}:{name}"
        if ref in self.prices:
            price = team_price(self.prices[ref])
        served = endpoint.kind in (Kind.COMPATIBLE, Kind.OLLAMA)
        max_output = endpoint.max_output or (SERVER_MAX_OUTPUT if served else VENDOR_MAX_OUTPUT)
        return Model(ref, name, endpoint, window, max_output, price)


@prepared
def _overview(team_id: str) -> QuerySet[Team, tuple[str, bool, bool]]:
    return (
        Team.objects.filter(pk=team_id)
        .annotate(
            has_providers=Exists(Provider.objects.filter(team=team_id)),
            has_prices=Exists(Price.objects.filter(team=team_id)),
        )
        .values_list("default_model", "has_providers", "has_prices")
    )


def load_catalog(team_id: str) -> Catalog:
    """One query, and one more each if the team has providers or prices."""
    [(default, has_providers, has_prices)] = _overview(team_id)
    return Catalog(
        default=default,
        providers={p.slug: p for p in Provider.objects.filter(team=team_id)} if has_providers else {},
        prices={p.model: p for p in Price.objects.filter(team=team_id)} if has_prices else {},
    )


def split_ref(ref: str) -> tuple[str, str]:
    slug, _colon, name = ref.partition(":")
    return slug.strip().lower(), name.strip()


def check_model_ref(team: Team, ref: str) -> None:
    """Refuses a name that could never be opened. "" stands for the default. The provider is not asked."""
    if ref and (fault := _fault(ref, team.providers.values_list("slug", flat=True))):
        raise ValidationError(fault)


def describe_default(team: Team | None) -> tuple[str, str]:
    """The default model's name, and what people should know about it. Nothing is downloaded.

    With no team, it is the model that a new one would get.
    """
    catalog = load_catalog(team.id) if team else Catalog(default="", providers={}, prices={})
    ref = ""
    try:
        ref = async_to_sync(catalog.default_ref)()
        if fault := _fault(ref, catalog.providers):
            return ref, fault
        slug, name = split_ref(ref)
        if slug == LOCAL:
            return ref, embedded_notice(name) if embedded_installed() else _no_model()
        catalog.endpoint(slug)
    except ModelError as error:
        return ref, str(error)
    return ref, ""


def _no_model() -> str:
    return _(
        "No model is set up. Add a provider in Settings, set an API key such as OPENAI_API_KEY, "
        "or install OPC with its “local” extra."
    )


def _fault(ref: str, own: Iterable[str]) -> str:
    slug, name = split_ref(ref)
    if not (name or slug == LOCAL) or not name.isprintable() or len(ref) > REF_CHARACTERS:
        return _("“%(ref)s” is not a model's name. Write it as provider:name, such as openai:gpt-5.") % {
            "ref": storable(ref[:200])
        }
    if slug not in BUILT_IN and slug not in own:
        return _("There is no provider “%(slug)s”. Add it in Settings, or use one of: %(known)s.") % {
            "slug": storable(slug[:200]),
            "known": ", ".join(dict.fromkeys([*own, *BUILT_IN])),
        }
    return ""
