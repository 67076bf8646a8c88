"""Who can take a goal from Home. Saved settings are always offered, and modes add more."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from opc_site.engine.saved import saved_settings_of
from opc_site.teams.models import Team


@dataclass(frozen=True)
class Taker:
    slug: str
    name: str
    description: str
    mode: str
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Takers:
    """`/?{name}={slug}` preselects one of them."""

    name: str
    # The row of Home that they are in.
    heading: StrOrPromise
    icon: str
    find: Callable[[Team], list[Taker]]
    # With a label, they share one choice and a list to pick from. Otherwise each is a choice.
    label: StrOrPromise = ""
    description: StrOrPromise = ""


def _saved(team: Team) -> list[Taker]:
    return [
        Taker(saved.slug, saved.name, saved.description, saved.mode, saved.settings)
        for saved in saved_settings_of(team)
    ]


TAKERS = {"saved": Takers("saved", _("Roundtable"), "users-round", _saved)}


def register_takers(takers: Takers) -> None:
    TAKERS[takers.name] = takers


def takers_of(team: Team) -> dict[str, Taker]:
    """The team's default comes first, and single agents, who may be thousands, last."""
    kinds = sorted(TAKERS.values(), key=lambda takers: bool(takers.description))
    return {f"{takers.name}:{taker.slug}": taker for takers in kinds for taker in takers.find(team)}
