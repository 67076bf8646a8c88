"""Cuts a document into passages, each small enough to quote and within one page, sheet or section."""

import re
from collections.abc import Iterator

CHARACTERS = 1200
# What text extraction puts between the parts of a file.
MARKER = re.compile(r"\[(Page \d+|Sheet .+)\]")
BLANK_PAGE = "[No text on this page. It may be a scan.]"
HEADING = re.compile(r"#{1,6} +(\S.*)")
BREAKS = ("\n\n", "\n", "。", ". ", "；", "，", " ")  # noqa: RUF001


def cut(text: str) -> Iterator[tuple[str, str]]:
    """The place and the text of each passage."""
    for place, section in _sections(text):
        start = 0
        while start < len(section):
            end = _end_of_passage(section, start)
            if passage := section[start:end].strip():
                yield place[:200], passage
            start = end


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """A heading stays with what follows it, even if that is another heading."""
    place, in_code, has_body = "", False, False
    lines: list[str] = []
    for line in text.split("\n"):
        in_code ^= line.startswith("```")
        marker = MARKER.fullmatch(line)
        if start := marker or (None if in_code else HEADING.fullmatch(line)):
            if has_body:
                yield place, "\n".join(lines)
                lines, has_body = [], False
            place = start[1].strip()
        if not marker and line != BLANK_PAGE:
            lines.append(line)
            has_body = has_body or bool(not start and line.strip())
    yield place, "\n".join(lines)


def _end_of_passage(section: str, start: int) -> int:
    most = start + CHARACTERS
    if most >= len(section):
        return most
    for separator in BREAKS:
        if (at := section.rfind(separator, start + CHARACTERS // 2, most)) >= 0:
            return at + len(separator)
    return most
