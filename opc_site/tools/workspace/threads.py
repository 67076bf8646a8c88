"""Keeps file work off the event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from opc_site.tools.tool import ToolError

Result = TypeVar("Result")

# Not the loop's own threads, which name lookups need: this work may wait for a lock or a parser.
_threads = ThreadPoolExecutor(64, "files")


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except ToolError:
        raise
    except OSError as error:
        # Only the cause: the error's own text has the server's paths in it.
        raise ToolError(f"The workspace cannot be used: {error.strerror}.") from error


async def off_loop(work: Callable[[], Result]) -> Result:
    with disk_errors():
        return await asyncio.get_running_loop().run_in_executor(_threads, work)


async def streamed(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """For a StreamingHttpResponse, which under ASGI reads a plain iterator whole before it sends any."""
    while (chunk := await off_loop(lambda: next(chunks, None))) is not None:
        yield chunk
