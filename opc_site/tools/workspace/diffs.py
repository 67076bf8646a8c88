"""Unified diffs that take bounded time and space on any pair of files."""

import io
import time
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.text import clip, storable
from opc_site.tools.workspace.decoding import NotText, decode
from opc_site.tools.workspace.documents import document_kind

CONTEXT = 3
MATCHING_SECONDS = 1.0
CHANGED_LINES = 20_000
DIFF_BYTES = 200_000


class Matcher(SequenceMatcher[str]):
    """Out of time, it reports what is left as replaced: a longer diff, and still a true one."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self.deadline = time.monotonic() + MATCHING_SECONDS

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        if time.monotonic() > self.deadline:
            return Match(alo, blo, 0)
        return super().find_longest_match(alo, ahi, blo, bhi)


def too_large(path: str) -> str:
    return _("%(path)s changed, and is too large to compare.") % {"path": _on_one_line(path)}


def unified(before: bytes | None, after: bytes | None, path: str) -> str:
    """None stands for a file that does not exist."""
    sides, path = (before or b"", after or b""), _on_one_line(path)
    binary = _("%(path)s is a binary file, and it changed.") % {"path": path}
    if max(map(len, sides)) > limits.EDIT_BYTES:
        return too_large(path)
    if before == after:
        return ""
    if any(document_kind(path, side) for side in sides):
        return binary
    try:
        old, new = map(decode, sides)
    except NotText:
        return binary
    if old == new and before is not None and after is not None:
        return _("%(path)s changed only in its encoding, or in bytes that are not text.") % {"path": path}
    skipped, old, new = _without_common_ends(old, new)
    if max(old.count("\n"), new.count("\n")) > CHANGED_LINES:
        return too_large(path)
    names = ("/dev/null" if before is None else f"a/{path}", "/dev/null" if after is None else f"b/{path}")
    old_lines, new_lines = (io.StringIO(side, newline="\n").readlines() for side in (old, new))
    hunks = _hunks(old_lines, new_lines, skipped)
    return storable(clip(f"--- {names[0]}\n+++ {names[1]}\n{''.join(hunks)}", DIFF_BYTES))


def _on_one_line(path: str) -> str:
    """The rest of a name with a line break would read as lines of the diff."""
    return path.replace("\n", "\\n").replace("\r", "\\r")


def _without_common_ends(old: str, new: str) -> tuple[int, str, str]:
    """Drops the lines at either end that are the same and are not needed as context."""
    start = same = _common_length(old, new)
    for _line in range(CONTEXT + 1):
        start = old.rfind("\n", 0, max(start, 0))
    start += 1
    end = len(old) - _common_length(old[same:][::-1], new[same:][::-1])
    for _line in range(CONTEXT + 1):
        end = old.find("\n", end) + 1 or len(old)
    return old.count("\n", 0, start), old[start:end], new[start : end + len(new) - len(old)]


def _common_length(one: str, other: str) -> int:
    length, limit = 0, min(len(one), len(other))
    for step in (65536, 256, 1):
        while length + step <= limit and one[length : length + step] == other[length : length + step]:
            length += step
    return length


def _hunks(old: list[str], new: list[str], skipped: int) -> Iterator[str]:
    def span(start: int, end: int) -> str:
        return f"{skipped + start + (end > start)},{end - start}"

    def marked(sign: str, lines: list[str]) -> Iterator[str]:
        for line in lines:
            yield sign + line if line.endswith("\n") else f"{sign}{line}\n\\ No newline at end of file\n"

    for group in Matcher(old, new).get_grouped_opcodes(CONTEXT):
        yield f"@@ -{span(group[0][1], group[-1][2])} +{span(group[0][3], group[-1][4])} @@\n"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from marked(" " if tag == "equal" else "-", old[old_start:old_end])
            if tag != "equal":
                yield from marked("+", new[new_start:new_end])
