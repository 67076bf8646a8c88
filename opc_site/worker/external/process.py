"""A running program: its messages, the end of its error output, and its end."""

import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any

from opc_site.limits import PROGRAM_MESSAGE_BYTES

KEEPER = Path(__file__).with_name("keeper.py")
# More than any secret, so that one at the end of the output is whole when it is scrubbed.
STDERR_BYTES = 65_536
# Except on Linux, a child that has left the process group survives, and may keep the output open.
END_SECONDS = 10


class Pipes:
    """The protocol library's transport. Its own would read a message of any size."""

    def __init__(self, process: asyncio.subprocess.Process, stderr: bytearray) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.input, self.output, self.errors = process.stdin, process.stdout, process.stderr
        self.stderr = stderr

    async def send(self, message: dict[str, Any]) -> None:
        if self.input.is_closing():
            raise ConnectionError
        self.input.write(json.dumps(message).encode() + b"\n")
        await self.input.drain()

    async def receive(self) -> dict[str, Any] | None:
        try:
            while line := await self.output.readline():
                # Programs also print warnings here.
                with suppress(ValueError, RecursionError):
                    if isinstance(message := json.loads(line), dict):
                        return message
        except ValueError:
            self.stderr.extend(f"\nIt sent a message of more than {PROGRAM_MESSAGE_BYTES:,} bytes.".encode())
        return None

    async def close(self) -> None:
        self.input.close()

    async def collect_errors(self) -> None:
        while data := await self.errors.read(STDERR_BYTES):
            self.stderr.extend(data)
            del self.stderr[:-STDERR_BYTES]


@asynccontextmanager
async def running(
    command: Sequence[str], *, environment: Mapping[str, str], folder: Path, stderr: bytearray
) -> AsyncIterator[Pipes]:
    """On leaving, nothing that the program started is alive."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-S", str(KEEPER), str(os.getpid()), *command),
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        env=environment,
        cwd=folder,
        start_new_session=True,
        limit=PROGRAM_MESSAGE_BYTES,
    )
    pipes = Pipes(process, stderr)
    collecting = asyncio.create_task(pipes.collect_errors())
    try:
        yield pipes
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        with suppress(TimeoutError):
            async with asyncio.timeout(END_SECONDS):
                # A process is not over while its output is unread.
                while await pipes.output.read(STDERR_BYTES):
                    pass
                await collecting
                await process.wait()
        collecting.cancel()
