"""Keeps file work off the event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from opc_site.tools.tool import ToolError

Result = TypeVar("Result")

# Work that may wait for a lock or a parser has threads of its own, so small reads never queue behind it.
QUICK = ThreadPoolExecutor(2, "files-quick")
SLOW = ThreadPoolExecutor(64, "files")


async def off_loop(work: Callable[[], Result], pool: ThreadPoolExecutor = SLOW) -> Result:
    try:
        return await asyncio.get_running_loop().run_in_executor(pool, work)
    except ToolError:
        raise
    except OSError as error:
        # Only the cause: the error's own text has the server's paths in it.
        raise ToolError(f"The workspace cannot be used: {error.strerror}.") from error


async def streamed(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """For a StreamingHttpResponse, which under ASGI reads a plain iterator whole before it sends any."""
    while (chunk := await off_loop(lambda: next(chunks, None))) is not None:
        yield chunk
