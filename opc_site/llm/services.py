"""Every write to a team's providers, prices and default model."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from decimal import Decimal
from typing import TypedDict, Unpack

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from opc_site.errors import Conflict
from opc_site.limits import PROVIDER_KEY_CHARACTERS
from opc_site.llm.catalog import check_model_ref, split_ref
from opc_site.llm.endpoints import ADDRESSES, LOCAL
from opc_site.llm.models import Kind, Price, Provider
from opc_site.teams.addresses import check_url
from opc_site.teams.models import Team
from opc_site.teams.secrets import encrypt
from opc_site.teams.services import lock


class ProviderFields(TypedDict, total=False):
    kind: str
    base_url: str
    concurrency: int
    schema_mode: bool
    window: int | None
    max_output: int | None


class PriceFields(TypedDict, total=False):
    model: str
    input_usd: Decimal
    output_usd: Decimal
    cached_usd: Decimal | None
    cache_write_usd: Decimal | None


def prepare_provider(
    *, team: Team, slug: str, api_key: str | None = None, **fields: Unpack[ProviderFields]
) -> Provider:
    """A new provider, checked but not saved. It looks the address up, so call it outside a transaction."""
    fields.setdefault("schema_mode", fields.get("kind") == Kind.OLLAMA)
    provider = Provider(team=team, slug=slug.lower(), **fields)
    if provider.slug == LOCAL:
        raise ValidationError({"slug": _("“local” is the embedded model. Choose another name.")})
    _check_provider(provider, api_key)
    _check_slug_is_free(provider)
    return provider


def prepare_change(
    *, provider: Provider, api_key: str | None = None, **fields: Unpack[ProviderFields]
) -> Provider:
    """A changed copy, checked but not saved. An `api_key` of None keeps the stored key; "" removes it."""
    changed = copy(provider)
    for name, value in fields.items():
        setattr(changed, name, value)
    moved = (changed.kind, changed.base_url) != (provider.kind, provider.base_url)
    if moved and provider.has_key and api_key is None:
        # Otherwise anyone who may edit the address could read the key.
        raise ValidationError({"api_key": _("Enter the key again. A stored key is not sent anywhere new.")})
    _check_provider(changed, api_key)
    return changed


@transaction.atomic
def save_provider(*, provider: Provider) -> Provider:
    lock(provider.team)
    _check_slug_is_free(provider)
    provider.save()
    return provider


@transaction.atomic
def delete_provider(*, provider: Provider) -> None:
    lock(provider.team)
    check_removal(provider)
    provider.delete()


def check_removal(provider: Provider) -> None:
    if Team.objects.filter(pk=provider.team_id, default_model__startswith=f"{provider.slug}:").exists():
        raise Conflict(_("The team's default model is one of this provider's. Choose another default first."))


@transaction.atomic
def set_default_model(*, team: Team, model: str) -> None:
    """A blank leaves the choice to the server."""
    lock(team)
    team.default_model = _checked_ref(team, model) if model.strip() else ""
    team.save(update_fields=["default_model"])


def create_price(*, team: Team, **fields: Unpack[PriceFields]) -> Price:
    return update_price(price=Price(team=team), **fields)


@transaction.atomic
def update_price(*, price: Price, **fields: Unpack[PriceFields]) -> Price:
    for name, value in fields.items():
        setattr(price, name, value)
    price.clean_fields()
    lock(price.team)
    price.model = _checked_ref(price.team, price.model)
    if split_ref(price.model)[0] == LOCAL:
        raise ValidationError({"model": _("The embedded model is free, so it takes no price.")})
    if price.team.prices.filter(model=price.model).exclude(pk=price.pk).exists():
        raise ValidationError({"model": _("This model already has a price. Edit that one.")})
    price.save()
    return price


def delete_price(*, price: Price) -> None:
    price.delete()


def _checked_ref(team: Team, ref: str) -> str:
    with _about("model"):
        check_model_ref(team, ref)
    return ":".join(split_ref(ref))


def _check_slug_is_free(provider: Provider) -> None:
    if provider.team.providers.filter(slug=provider.slug).exclude(pk=provider.pk).exists():
        raise ValidationError({"slug": _("Your team already has a provider with this name.")})


def _check_provider(provider: Provider, api_key: str | None) -> None:
    provider.clean_fields()
    if provider.base_url or provider.kind not in ADDRESSES:
        with _about("base_url"):
            check_url(provider.base_url)
            if "?" in provider.base_url or "#" in provider.base_url:
                raise ValidationError(_("Leave out the part from “?” or “#” on. A key has its own field."))
    if api_key is not None:
        api_key = api_key.strip()
        if len(api_key) > PROVIDER_KEY_CHARACTERS or not (api_key.isascii() and api_key.isprintable()):
            raise ValidationError({"api_key": _("A key is one line of ASCII text. Copy it again.")})
        provider.encrypted_key = encrypt(api_key)
    if not provider.has_key and (provider.kind == Kind.AZURE or not provider.base_url):
        raise ValidationError({"api_key": _("Enter the API key from your account with this provider.")})
    if provider.schema_mode and provider.kind not in (Kind.OLLAMA, Kind.COMPATIBLE):
        raise ValidationError({"schema_mode": _("This is only for Ollama and OpenAI-compatible servers.")})


@contextmanager
def _about(field: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise ValidationError({field: error}) from None
