"""From rows to the plain data that the client works with. Nothing here queries."""

import json
from dataclasses import fields

from opc_site.teams.secrets import UnreadableSecret, decrypt
from opc_site.tools.mcp.server import Listed, Server, ServerError
from opc_site.tools.models import McpServer, McpTool

LISTED_FIELDS = [each.name for each in fields(Listed)]


def as_server(row: McpServer) -> Server:
    """Raises ServerError if its secrets cannot be read."""
    try:
        secrets = json.loads(decrypt(row.secrets) or "{}")
    except UnreadableSecret as error:
        raise ServerError(f"The MCP server {row.slug} is not available. {error}") from None
    return Server(
        id=row.id,
        slug=row.slug,
        url=row.url,
        command=tuple(row.command),
        secrets=tuple(secrets.items()),
        startup_seconds=row.startup_timeout_seconds,
        call_seconds=row.call_timeout_seconds,
    )


def last_listed(row: McpTool) -> Listed:
    return Listed(**{name: getattr(row, name) for name in LISTED_FIELDS})
