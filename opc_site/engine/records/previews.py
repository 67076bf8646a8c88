"""How a file is shown on its page. Nothing in it can run: HTML and SVG are text like any other."""

import csv
import io
import os
import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePosixPath

from opc_site.tools.workspace import Workspace
from opc_site.tools.workspace.decoding import SAMPLE_BYTES, NotText, detect
from opc_site.tools.workspace.documents import document_kind

TABLE_ROWS = 200
TABLE_COLUMNS = 50
RASTER_IMAGES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
    "image/avif": rb".{4}ftypavif",
}
FORMATTED = {".md": "markdown", ".markdown": "markdown", ".csv": "table", ".tsv": "table"}


@dataclass
class Preview:
    # empty, image, binary, document, markdown, table or text.
    kind: str
    size: int
    text: str = ""
    rows: list[list[str]] = field(default_factory=list)
    # The table leaves out rows or columns.
    cut: bool = False


def image_type(start: bytes) -> str | None:
    """By content, since a name says nothing of what a browser would make of the file."""
    return next((name for name, mark in RASTER_IMAGES.items() if re.match(mark, start, re.DOTALL)), None)


def preview(workspace: Workspace, path: str) -> Preview:
    with workspace.open(path) as file:
        shown = Preview(_kind(path, file.read(SAMPLE_BYTES)), os.fstat(file.fileno()).st_size)
    if shown.kind not in ("empty", "image", "binary"):
        shown.text = workspace.preview(path)
    if shown.kind == "table":
        shown.rows, shown.cut = _table(shown.text)
    return shown


def _kind(path: str, start: bytes) -> str:
    if not start:
        return "empty"
    if image_type(start):
        return "image"
    if document_kind(path, start):
        return "document"
    try:
        detect(start)
    except NotText:
        return "binary"
    return FORMATTED.get(PurePosixPath(path).suffix.lower(), "text")


def _table(text: str) -> tuple[list[list[str]], bool]:
    # Where the comma is the decimal mark, spreadsheets save with semicolons.
    delimiter = max(",;\t", key=text.lstrip("\n").partition("\n")[0].count)
    reader = filter(None, csv.reader(io.StringIO(text), delimiter=delimiter))
    rows = list(islice(reader, TABLE_ROWS + 1))
    width = max(map(len, rows), default=0)
    cut = width > TABLE_COLUMNS or next(reader, None) is not None
    return [(row + [""] * TABLE_COLUMNS)[: min(width, TABLE_COLUMNS)] for row in rows], cut
