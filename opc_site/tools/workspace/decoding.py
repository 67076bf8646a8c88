"""Bytes as people save them, read as lines of text."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from typing import IO

SAMPLE_BYTES = 64 * 1024
# A longer line counts as several, so that any part of any file can be reached by a line number.
LINE_CHARACTERS = 8000

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
CONTROLS = bytes(set(range(32)) - set(b"\t\n\f\r\x1b"))


class NotText(Exception):
    """There is no text to show. The message ends a sentence that starts with the file's name."""


def detect(content: bytes) -> tuple[bytes, str]:
    """The byte order mark and the encoding of a file that starts with `content`."""
    sample = content[:SAMPLE_BYTES]
    for mark, encoding in MARKS.items():
        if sample.startswith(mark):
            return mark, encoding
    if b"\0" in sample and len(sample) - len(sample.translate(None, CONTROLS)) > max(8, len(sample) // 20):
        raise NotText("is a binary file")
    # High bytes that never form a UTF-8 character are what Excel and Notepad save as "ANSI". The end
    # of a full sample is no evidence, since a character may have been cut there.
    if not sample[: SAMPLE_BYTES - 3].isascii() and sample.decode(errors="ignore").isascii():
        return b"", "cp1252"
    return b"", "utf-8"


def decode(content: bytes) -> str:
    mark, encoding = detect(content)
    return content[len(mark) :].decode(encoding, errors="replace")


def lines_of(file: IO[bytes]) -> Iterator[str]:
    """Streams the lines, each with its end as "\\n". Closes the file when it is dropped."""
    file.seek(0)
    mark, encoding = detect(file.read(SAMPLE_BYTES))
    file.seek(len(mark))
    text = io.TextIOWrapper(file, encoding, errors="replace")
    return iter(partial(text.readline, LINE_CHARACTERS), "")
