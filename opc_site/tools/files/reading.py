import io
import os
from collections.abc import Iterator
from itertools import islice

from pydantic import BaseModel, Field

from opc_site import limits
from opc_site.text import storable
from opc_site.tools.arguments import define_tool
from opc_site.tools.tool import Caller, Effect, Outcome, Risk, ToolError
from opc_site.tools.workspace import paths
from opc_site.tools.workspace.decoding import NotText
from opc_site.tools.workspace.documents import Unreadable, document_kind, text_lines
from opc_site.tools.workspace.seen import WHOLE, Seen, version_of
from opc_site.tools.workspace.store import Store
from opc_site.tools.workspace.threads import disk_errors, off_loop

# Below what the engine passes on, so that a page is never cut again and its last line says how to go on.
PAGE_BYTES = limits.TOOL_RESULT_BYTES - 2000
SMALL_BYTES = 32 * 1024
LINES = 2**40


class ReadFile(BaseModel):
    path: str
    offset: int | None = Field(None, description="First line")
    limit: int | None = Field(None, description="Lines")


async def read_file(caller: Caller, arguments: ReadFile) -> Outcome:
    if not (0 <= (arguments.offset or 0) < LINES and 0 <= (arguments.limit or 0) < LINES):
        raise ToolError("offset is a line number, from 1, and limit is a number of lines.")
    store, path = Store(caller.session_id), paths.clean(arguments.path)

    def read(file: io.FileIO) -> Outcome:
        seen, version = Seen(store, caller.thread_id, path), version_of(file)
        first, size = arguments.offset or 1, os.fstat(file.fileno()).st_size
        try:
            with text_lines(store, path, file) as lines:
                text, following = page(lines, first, arguments.limit or LINES)
        except NotText as reason:
            seen.read(version)
            return Outcome(f"{path} ({size:,} bytes) {reason}.", failed=isinstance(reason, Unreadable))
        seen.read(version, first, following)
        if following != WHOLE:
            text += f"\n[Lines {first}-{following - 1} of {size:,} bytes. Read on with offset={following}.]"
        return Outcome(text or ("[Empty file.]" if first == 1 else f"[The file ends before line {first}.]"))

    def read_large() -> Outcome:
        with paths.open_file(store.root, path) as file:
            return read(file)

    # A small text file takes no lock and about 0.05 ms. A thread would have to win the GIL back from
    # the loop after each system call, which takes 10 ms in all when the loop is busy.
    with disk_errors(), paths.open_file(store.root, path) as file:
        start = file.read(SMALL_BYTES)
        if len(start) < SMALL_BYTES and not document_kind(path, start):
            return read(file)
    return await off_loop(read_large)


def page(lines: Iterator[str], first: int, limit: int) -> tuple[str, int]:
    """As many lines from `first` as fit, and the number of the line that follows them, or WHOLE."""
    shown: list[str] = []
    room = PAGE_BYTES
    for line in islice(lines, first - 1, None):
        if "\0" in line:
            line = storable(line)
        room -= len(line.encode())
        if room < 0 or len(shown) == limit:
            return "".join(shown), first + len(shown)
        shown.append(line)
    return "".join(shown), WHOLE


READ_FILE = define_tool(
    name="read_file",
    description="Read a text, PDF, Word or Excel file.",
    arguments=ReadFile,
    run=read_file,
    effect=Effect.READ,
    risk=Risk.R0,
    idempotent=True,
)
