"""What can be searched for. Each app adds its own kinds in `AppConfig.ready`."""

from bisect import insort
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from django_stubs_ext import StrOrPromise

from opc_site.teams.models import Team


@dataclass(frozen=True)
class Hit:
    id: str
    title: str
    url: str
    excerpt: str = ""
    # What it is a part of, such as a file's session.
    within: str = ""


@dataclass(frozen=True)
class Kind:
    name: str
    label: StrOrPromise
    icon: str
    order: int
    # Takes the team, the query and the most hits that are wanted.
    find: Callable[[Team, str, int], list[Hit]]


@dataclass(frozen=True)
class Group:
    kind: Kind
    hits: list[Hit]
    has_more: bool


KINDS: list[Kind] = []


def register_kind(kind: Kind) -> None:
    insort(KINDS, kind, key=attrgetter("order"))


def search(*, team: Team, query: str, limit: int, kind: str = "") -> list[Group]:
    """Up to `limit` hits of each kind that has any, or of the one named."""
    found = [(each, each.find(team, query, limit + 1)) for each in KINDS if kind in ("", each.name)]
    return [Group(each, hits[:limit], len(hits) > limit) for each, hits in found if hits]
