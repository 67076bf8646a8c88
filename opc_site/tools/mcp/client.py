"""Calls to MCP servers, over connections that each event loop keeps for itself."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

from opc_site import limits
from opc_site.tools.mcp.server import Listed, Server, ServerError, SessionLost
from opc_site.tools.tool import Outcome

if TYPE_CHECKING:
    from opc_site.tools.mcp.connection import Connection

# After a failed start, a server is left alone for ten times as long as the attempt took, up to this.
LONGEST_REST_SECONDS = 60.0
# How long a turn waits for the tool list of a server whose last start failed.
PATIENCE_SECONDS = 1.0


@dataclass
class Pool:
    current: "dict[Server, Connection]" = field(default_factory=dict)
    # Also those that were replaced and are still finishing calls.
    running: "set[Connection]" = field(default_factory=set)

    async def connection(self, server: Server) -> "Connection":
        known = self.current.get(server)
        if known is None:
            # The package takes most of a second to import.
            await asyncio.to_thread(import_module, "opc_site.tools.mcp.connection")
            known = self.current.get(server)
        return known if known and (not known.retired or resting(known)) else self.start(server, known)

    def start(self, server: Server, previous: "Connection | None") -> "Connection":
        from opc_site.tools.mcp.connection import Connection

        failed_before = previous.failure if previous and not previous.client else ""
        connection = self.current[server] = Connection(server, failed_before)
        self.running.add(connection)
        connection.task.add_done_callback(lambda _task: self.forget(connection))
        return connection

    def trim(self) -> None:
        """Ends the sessions' own copies that have been idle longest. Each is a program of its own."""
        idle = [each for each in self.running if each.server.is_copy and each.is_idle]
        for connection in sorted(idle, key=lambda each: each.used)[: -limits.MCP_IDLE_COPIES]:
            connection.retire()

    def forget(self, connection: "Connection") -> None:
        self.running.discard(connection)
        # One that never started stays, as the memory of its failure.
        if connection.client and self.current.get(connection.server) is connection:
            del self.current[connection.server]


_pools: dict[asyncio.AbstractEventLoop, Pool] = {}


def resting(connection: "Connection") -> bool:
    rest = min(10 * (connection.ended - connection.began), LONGEST_REST_SECONDS)
    return not connection.client and asyncio.get_running_loop().time() < connection.ended + rest


async def _connected(server: Server, *, patient: bool) -> "Connection":
    connection = await _pools.setdefault(asyncio.get_running_loop(), Pool()).connection(server)
    with suppress(TimeoutError):
        async with asyncio.timeout(None if patient or not connection.failed_before else PATIENCE_SECONDS):
            await connection.settled.wait()
    if connection.failure or not connection.client:
        reason = connection.failure or connection.failed_before
        raise ServerError(f"The MCP server {server.slug} is not available. {reason}")
    return connection


async def list_tools(server: Server) -> list[Listed]:
    """The server's tools as they are now. Raises ServerError."""
    connection = await _connected(server, patient=False)
    connection.touch()
    return connection.tools


async def call(server: Server, tool: str, arguments: dict[str, Any]) -> Outcome:
    """Calls a tool by the server's own name for it.

    Raises ServerError if the call was not carried out, and OutcomeUnknown if it may have been.
    """
    try:
        return await (await _connected(server, patient=True)).call(tool, arguments)
    except SessionLost:
        return await (await _connected(server, patient=True)).call(tool, arguments)
    finally:
        if pool := _pools.get(asyncio.get_running_loop()):
            pool.trim()


async def close_connections() -> None:
    """Ends this loop's connections, and the programs behind them."""
    connections = list(_pools.pop(asyncio.get_running_loop(), Pool()).running)
    for connection in connections:
        connection.close()
    await asyncio.gather(*(connection.task for connection in connections))
