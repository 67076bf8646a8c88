"""Gives agents the tools of their team's MCP servers."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from opc_site.tools.mcp.catalog import catalog
from opc_site.tools.mcp.client import call, list_tools
from opc_site.tools.mcp.naming import SEPARATOR, is_acceptable, offered_names
from opc_site.tools.mcp.ratings import rate
from opc_site.tools.mcp.server import Listed, Server, ServerError
from opc_site.tools.mcp.stored import as_server, last_listed
from opc_site.tools.models import McpServer
from opc_site.tools.registry import ToolInfo
from opc_site.tools.tool import Caller, Effect, Outcome, OutcomeUnknown, Risk, Tool, ToolError
from opc_site.tools.workspace import Workspace, tracked
from opc_site.tools.workspace.threads import off_loop


def all_of(slug: str) -> str:
    return f"{slug}{SEPARATOR}*"


def slug_of(name: str) -> str:
    return name.partition(SEPARATOR)[0]


class GrantedServer:
    """What one agent may use of one server."""

    def __init__(self, row: McpServer, grants: Iterable[str]) -> None:
        self.row = row
        self.grants = {name for name in grants if slug_of(name) == row.slug}
        self.rows = {tool.name: tool for tool in row.tools.all()}
        self.known = self._tools([last_listed(tool) for tool in self.rows.values() if tool.listed])

    async def open(self) -> dict[str, Tool]:
        try:
            self.known = self._tools(await list_tools(as_server(self.row)))
        except ServerError as error:
            # Its tools stay on offer, so that using one says what is wrong.
            missing = (name for name in self.grants - set(self.known) if is_acceptable(name))
            self.known |= {name: self._tool(name, Listed(name.partition(SEPARATOR)[2])) for name in missing}
            return self.known or self._notice(str(error))
        return self.known

    def _tools(self, listed: list[Listed]) -> dict[str, Tool]:
        by_name = {tool.name: tool for tool in listed}
        everything = all_of(self.row.slug) in self.grants
        return {
            name: self._tool(name, by_name[own])
            for own, name in offered_names(self.row.slug, by_name).items()
            if everything or name in self.grants
        }

    def _tool(self, name: str, listed: Listed) -> Tool:
        rated = self.rows.get(listed.name)
        rating = rate(
            listed,
            trusted=self.row.trusted,
            effect=rated.effect if rated else "",
            risk=rated.risk if rated else None,
        )

        async def run(caller: Caller, arguments: dict[str, Any]) -> Outcome:
            server = as_server(self.row)
            if server.per_workspace:
                server = server.within(await off_loop(Workspace(caller.session_id).create))
                if rating.effect != Effect.READ:
                    return await tracked(caller, attempt(server, arguments))
            return await attempt(server, arguments)

        async def attempt(server: Server, arguments: dict[str, Any]) -> Outcome:
            try:
                return await call(server, listed.name, arguments)
            except OutcomeUnknown as error:
                if rating.idempotent:
                    raise ToolError(str(error)) from None
                raise

        return Tool(
            name, listed.description, listed.parameters, rating.effect, rating.risk, run, rating.idempotent
        )

    def _notice(self, reason: str) -> dict[str, Tool]:
        """Stands in for tools that were never listed, so that the agent can say why it has none."""

        async def run(caller: Caller, arguments: dict[str, Any]) -> Outcome:
            raise ToolError(reason)

        name = f"{self.row.slug}{SEPARATOR}unavailable"
        description = f"Says why the tools of {self.row.slug} are not available."
        return {name: Tool(name, description, Listed(name).parameters, Effect.READ, Risk.R0, run, True)}


class GrantedServers:
    def __init__(self, servers: list[GrantedServer]) -> None:
        self.servers = servers
        self.known = {name: tool for server in servers for name, tool in server.known.items()}

    async def open(self) -> dict[str, Tool]:
        opened = await asyncio.gather(*(server.open() for server in self.servers))
        self.known = {name: tool for tools in opened for name, tool in tools.items()}
        return self.known


class McpTools:
    def claims(self, name: str) -> bool:
        return SEPARATOR in name

    def load(self, team_id: str, names: Sequence[str]) -> GrantedServers:
        return GrantedServers([GrantedServer(row, names) for row in _servers(team_id, names)])

    def unknown(self, team_id: str, names: Sequence[str]) -> set[str]:
        unknown = set(names)
        for server in _servers(team_id, names):
            listed = {entry.name for entry in catalog(server)}
            unknown -= {all_of(server.slug), *listed}
            if server.error and not listed:
                unknown -= {name for name in names if slug_of(name) == server.slug and is_acceptable(name)}
        return unknown

    def describe(self, team_id: str) -> Iterator[ToolInfo]:
        for server in McpServer.objects.filter(team_id=team_id).order_by("slug").prefetch_related("tools"):
            everything = _("Every tool of %s, now and later.") % server.slug
            yield ToolInfo(all_of(server.slug), everything, Effect.EXTERNAL, Risk.R3, server.slug)
            for entry in catalog(server):
                rating = entry.rating
                yield ToolInfo(entry.name, entry.tool.description, rating.effect, rating.risk, server.slug)


def _servers(team_id: str, names: Sequence[str]) -> QuerySet[McpServer]:
    slugs = {slug_of(name) for name in names}
    return McpServer.objects.filter(team_id=team_id, slug__in=slugs).prefetch_related("tools")
