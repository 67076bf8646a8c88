"""The transport to a server that is a command."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
from django.conf import settings
from mcp.client.stdio import StdioServerParameters, stdio_client

from opc_site.limits import MCP_MESSAGE_BYTES
from opc_site.tools.mcp.server import Server

KEEPER = Path(__file__).with_name("keeper.py")
# More than any secret, so that one at the end of the output is whole when it is scrubbed.
STDERR_BYTES = 65_536


def own_folder(server: Server) -> Path:
    """Where the command runs. Never a workspace: programs such as npx obey the files they find there."""
    folder = settings.OPC_HOME / "mcp" / server.id
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@asynccontextmanager
async def open_stdio(server: Server, stderr: bytearray, lost: Callable[[], None]) -> AsyncIterator[Any]:
    """Keeps the end of the server's error output in `stderr`, and calls `lost` when the server has gone."""
    folder = own_folder(server)
    command = server.within(folder).command
    # The package passes on only HOME, LOGNAME, PATH, SHELL, TERM and USER from our environment.
    parameters = StdioServerParameters(
        command=sys.executable,
        args=["-I", "-S", str(KEEPER), str(os.getpid()), str(MCP_MESSAGE_BYTES), *command],
        env=dict(server.secrets),
        cwd=folder,
    )
    loop = asyncio.get_running_loop()
    reading, writing = os.pipe()
    os.set_blocking(reading, False)

    def collect() -> None:
        with suppress(BlockingIOError):
            stderr.extend(os.read(reading, STDERR_BYTES))
            del stderr[:-STDERR_BYTES]

    async def forward(messages: Any) -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for message in messages:
                await sender.send(message)
        collect()
        lost()

    sender, receiver = anyio.create_memory_object_stream[Any]()
    loop.add_reader(reading, collect)
    try:
        with os.fdopen(writing, "w") as errlog, sender, receiver:
            async with stdio_client(parameters, errlog) as (read, write), anyio.create_task_group() as group:
                group.start_soon(forward, read)
                yield receiver, write
                group.cancel_scope.cancel()
    finally:
        loop.remove_reader(reading)
        os.close(reading)
