"""A server's stored tools, as people see them."""

from dataclasses import dataclass

from opc_site.tools.mcp.naming import offered_names
from opc_site.tools.mcp.ratings import Rating, rate
from opc_site.tools.mcp.stored import last_listed
from opc_site.tools.models import McpServer, McpTool


@dataclass(frozen=True)
class Entry:
    # What agents are given, and what models call.
    name: str
    tool: McpTool
    rating: Rating
    # What would hold with no owner's rating.
    default: Rating


def catalog(server: McpServer) -> list[Entry]:
    """Prefetch `tools` when there are several servers."""
    rows = {row.name: row for row in server.tools.all() if row.listed}
    entries = []
    for own, name in sorted(offered_names(server.slug, rows).items()):
        row, listed = rows[own], last_listed(rows[own])
        rating = rate(listed, trusted=server.trusted, effect=row.effect, risk=row.risk)
        entries.append(Entry(name, row, rating, rate(listed, trusted=server.trusted)))
    return entries
