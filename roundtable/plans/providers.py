"""Calls to a capability provider's five tools."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from opc_site.text import clip
from opc_site.tools.mcp import client
from opc_site.tools.mcp.server import ErrorAnswer, Server, ServerError
from opc_site.tools.mcp.stored import as_server
from opc_site.tools.models import McpServer
from opc_site.tools.tool import OutcomeUnknown
from opc_site.tools.workspace import Workspace
from opc_site.tools.workspace.threads import off_loop
from roundtable.plans.contract import VERSION, Answer, Description, Unusable, read

NO_ANSWER = (ServerError, OutcomeUnknown)


@dataclass(frozen=True)
class Provider:
    slug: str
    session_id: str
    # None once the team has deleted it.
    row: McpServer | None

    async def server(self) -> Server:
        if self.row is None:
            raise ServerError(f"The team no longer has an MCP server named {self.slug}.")
        server = as_server(self.row)
        if server.per_workspace:
            return server.within(await off_loop(Workspace(self.session_id).create))
        return server

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        """Raises Unusable, or one of NO_ANSWER."""
        try:
            outcome = await client.call(await self.server(), tool, arguments)
        except ErrorAnswer as error:
            raise Unusable(str(error)) from None
        if outcome.failed:
            raise Unusable(f"{tool} failed: {clip(outcome.text, 1000)}")
        return outcome.text

    async def ask(self, tool: str, arguments: dict[str, Any], shape: type[Answer]) -> Answer:
        return read(await self.call(tool, arguments), shape)

    async def describe(self) -> Description | str:
        """What it can do now, or else why it cannot be used."""
        try:
            description = await self.ask("agent_describe", {}, Description)
        except (Unusable, *NO_ANSWER) as error:
            return str(error)
        if description.contract_version != VERSION:
            return f"its contract version is {clip(description.contract_version, 100)}, not {VERSION}"
        if not description.is_healthy:
            return "it says that it is unavailable"
        return description if description.capabilities else "it lists no capability"


def load_providers(*, team_id: str, session_id: str, slugs: Sequence[str]) -> dict[str, Provider]:
    rows = {row.slug: row for row in McpServer.objects.filter(team_id=team_id, slug__in=slugs)}
    return {slug: Provider(slug, session_id, rows.get(slug)) for slug in slugs}


async def describe_all(providers: dict[str, Provider]) -> tuple[dict[str, Description], dict[str, str]]:
    """By slug: the descriptions of those that can be used, and why the others cannot."""
    answers = await asyncio.gather(*(provider.describe() for provider in providers.values()))
    found = list(zip(providers, answers, strict=True))
    return (
        {slug: each for slug, each in found if isinstance(each, Description)},
        {slug: each for slug, each in found if isinstance(each, str)},
    )
