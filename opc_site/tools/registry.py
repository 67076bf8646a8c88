"""Turns the names that an agent was given into tools, whichever source they come from."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from django.core.exceptions import ValidationError
from django.db.models import Model
from django.utils.translation import gettext as _

from opc_site.tools.tool import Effect, Risk, Tool


@dataclass(frozen=True)
class ToolInfo:
    """One choice on the agent form."""

    name: str
    description: str
    effect: Effect
    risk: Risk
    group: str

    @classmethod
    def of(cls, tool: Tool, group: str) -> "ToolInfo":
        return cls(tool.name, tool.description, tool.effect, tool.risk, group)


class ToolSet(Protocol):
    """One source's share of an agent's tools."""

    @property
    def known(self) -> dict[str, Tool]:
        """The tools, as far as they are known without the network."""

    async def open(self) -> dict[str, Tool]:
        """Connects and refreshes. Never uses the database, and never raises because a server is broken."""


class ToolSource(Protocol):
    """Where tools come from. `load` and `unknown` are given only names that the source claims."""

    def claims(self, name: str) -> bool:
        """Judged by the name alone, with no query."""

    def load(self, team_id: str, names: Sequence[str]) -> ToolSet:
        """May query, never uses the network, and leaves out names that no longer exist."""

    def unknown(self, team_id: str, names: Sequence[str]) -> Iterable[str]:
        """Those of `names` that this team cannot give to an agent."""

    def describe(self, team_id: str) -> Iterable[ToolInfo]:
        """All that this team can give to an agent."""


@dataclass(frozen=True)
class FixedTools:
    """A set of tools with nothing to connect to."""

    known: dict[str, Tool]

    async def open(self) -> dict[str, Tool]:
        return self.known


class Toolbox:
    """An agent's tools, sorted by name so that its prompts keep the same prefix."""

    def __init__(self, sets: Sequence[ToolSet]) -> None:
        self._fixed = [each.known for each in sets if isinstance(each, FixedTools)]
        self._connected = [each for each in sets if not isinstance(each, FixedTools)]
        self.known = _merge(each.known for each in sets)

    async def open(self) -> dict[str, Tool]:
        if self._connected:
            opened = await asyncio.gather(*(each.open() for each in self._connected))
            self.known = _merge([*self._fixed, *opened])
        return self.known


def _merge(parts: Iterable[dict[str, Tool]]) -> dict[str, Tool]:
    tools = {name: tool for part in parts for name, tool in part.items()}
    return {name: tools[name] for name in sorted(tools)}


_sources: list[ToolSource] = []


def register_source(source: ToolSource) -> None:
    """Call from `AppConfig.ready`. No two sources may claim the same name."""
    _sources.append(source)


def _by_source(names: Sequence[str]) -> list[tuple[ToolSource, list[str]]]:
    shares = [(source, [name for name in names if source.claims(name)]) for source in _sources]
    return [(source, share) for source, share in shares if share]


def load_tools(team_id: str, names: Sequence[str]) -> Toolbox:
    return Toolbox([source.load(team_id, share) for source, share in _by_source(names)])


def check_grants(team: Model, names: Sequence[str]) -> None:
    unknown = set(names)
    for source, share in _by_source(names):
        unknown -= set(share) - set(source.unknown(team.pk, share))
    if unknown:
        raise ValidationError(
            _("Unknown tools: %(unknown)s. This team has: %(known)s."),
            code="unknown_tool",
            params={
                "unknown": ", ".join(sorted(unknown)),
                "known": ", ".join(info.name for info in describe_tools(team)),
            },
        )


def describe_tools(team: Model) -> list[ToolInfo]:
    return [info for source in _sources for info in source.describe(team.pk)]
