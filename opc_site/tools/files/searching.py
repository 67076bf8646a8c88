"""Search uses RE2, which takes linear time on any pattern and releases the GIL while it works."""

import threading
import time
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import Any

from pydantic import BaseModel, Field

from opc_site import limits
from opc_site.text import storable
from opc_site.tools.arguments import define_tool
from opc_site.tools.files.reading import PAGE_BYTES
from opc_site.tools.tool import Caller, Effect, Outcome, Risk, ToolError
from opc_site.tools.workspace import paths
from opc_site.tools.workspace.decoding import NotText
from opc_site.tools.workspace.documents import Unreadable, text_lines
from opc_site.tools.workspace.store import Store
from opc_site.tools.workspace.threads import off_loop

MATCHES_SHOWN = 100
QUERY_CHARACTERS = 500
PATTERN_STEPS = 5000
BATCH_BYTES = 64 * 1024
EXCERPT_BYTES = 240


class SearchFiles(BaseModel):
    query: str = Field(description="Text or regex")
    path: str = ""


def compile_query(query: str) -> Any:
    """Matches the query as it is written and, if it is one, as a regular expression too."""
    import re2

    if not 0 < len(query) <= QUERY_CHARACTERS:
        raise ToolError(f"The query must have 1 to {QUERY_CHARACTERS} characters.")
    options = re2.Options()
    options.case_sensitive = options.log_errors = False
    options.never_nl = options.never_capture = True
    written = storable(query).encode()
    literal = re2.escape(written)
    try:
        pattern = re2.compile(b"(?m)%s|%s" % (literal, written), options)
    except re2.error:
        return re2.compile(literal, options)
    if pattern.programsize > PATTERN_STEPS:
        raise ToolError("The regular expression is too complex. Use smaller repeat counts.")
    # Text such as "a||b" is also a pattern that finds nothing everywhere, which nobody means.
    idle = pattern.search(b"\x01")
    return re2.compile(literal, options) if idle and not idle.group() else pattern


def batches(lines: Iterator[str]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    while some := list(map(str.encode, islice(lines, 32))):
        batch += some
        size += sum(map(len, some))
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Search:
    def __init__(self, store: Store, query: str) -> None:
        self.store = store
        self.query = query
        self.abandoned = threading.Event()
        self.deadline = time.monotonic() + limits.SEARCH_SECONDS

    def report(self, folder: str) -> Outcome:
        shown: list[str] = []
        room = PAGE_BYTES
        try:
            for line in self.results(compile_query(self.query), folder):
                room -= len(line.encode()) + 1
                if room < 0 or len(shown) == MATCHES_SHOWN:
                    shown.append("[There are more matches. Narrow the query or the path.]")
                    break
                shown.append(line)
        except TimeoutError:
            shown.append("[The search ran out of time before the end. Narrow the path.]")
        return Outcome(storable("\n".join(shown)) or "[No matches.]")

    def results(self, pattern: Any, folder: str) -> Iterator[str]:
        for path, _ in paths.walk(self.store.root, folder, paths.GENERATED):
            self.check_time()
            try:
                with (
                    paths.open_file(self.store.root, path) as file,
                    text_lines(self.store, path, file) as lines,
                ):
                    yield from (f"{path}:{number}: {text}" for number, text in self.matches(pattern, lines))
            except Unreadable as reason:
                yield f"[Not searched: {path} {reason}.]"
            except (NotText, paths.BadPath):
                continue

    def matches(self, pattern: Any, lines: Iterator[str]) -> Iterator[tuple[int, str]]:
        """The number of each line with a match, and the text around its first one."""
        first, reported = 1, 0
        carried: list[bytes] = []
        for fresh in batches(lines):
            self.check_time()
            batch = carried + fresh
            block, position = b"".join(batch), 0
            starts: list[int] = []
            while (match := pattern.search(block, position)) and match.start() < len(block):
                starts = starts or [0, *accumulate(map(len, batch))]
                index = bisect_right(starts, match.start()) - 1
                position = starts[index + 1]
                if first + index > reported:
                    reported = first + index
                    start = max(starts[index], match.start() - EXCERPT_BYTES // 3)
                    excerpt = block[start : start + EXCERPT_BYTES].partition(b"\n")[0]
                    yield reported, excerpt.decode(errors="ignore").strip()
            # A match can start in one piece of a long line and end in the next.
            carried = [] if batch[-1].endswith(b"\n") else batch[-1:]
            first += len(batch) - len(carried)

    def check_time(self) -> None:
        if self.abandoned.is_set() or time.monotonic() > self.deadline:
            raise TimeoutError


async def search_files(caller: Caller, arguments: SearchFiles) -> Outcome:
    folder = "" if arguments.path == "/" else paths.clean(arguments.path)
    search = Search(Store(caller.session_id), arguments.query)
    try:
        return await off_loop(lambda: search.report(folder))
    finally:
        search.abandoned.set()


SEARCH_FILES = define_tool(
    name="search_files",
    description="Find lines in files and documents.",
    arguments=SearchFiles,
    run=search_files,
    effect=Effect.READ,
    risk=Risk.R0,
    idempotent=True,
)
