"""A program of its own: reads a document on standard input and prints its text.

Parsers can be made to use any amount of time and memory, so they never run in the server. This file
is run by its path and imports nothing of OPC, which keeps its start quick.
"""

import csv
import io
import logging
import resource
import sys
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO


def row(cells: Iterable[Any]) -> str:
    values = ["" if cell is None else str(cell) for cell in cells]
    while values and not values[-1]:
        values.pop()
    line = io.StringIO()
    csv.writer(line).writerow(values)
    return line.getvalue().removesuffix("\r\n")


def pdf(file: BinaryIO) -> Iterator[str]:
    from pypdf import PdfReader

    for number, page in enumerate(PdfReader(file).pages, 1):
        yield f"[Page {number}]"
        yield page.extract_text().strip() or "[No text on this page. It may be a scan.]"


def docx(file: BinaryIO) -> Iterator[str]:
    from docx import Document

    document = Document(file)
    margins = [part for section in document.sections for part in (section.header, section.footer)]
    for part in (document, *(margin for margin in margins if not margin.is_linked_to_previous)):
        yield from blocks(part)


def blocks(container: Any) -> Iterator[str]:
    from docx.table import Table

    for block in container.iter_inner_content():
        if isinstance(block, Table):
            yield from (row(" ".join(blocks(cell)) for cell in each.cells) for each in block.rows)
        elif block.text:
            yield block.text


def xlsx(file: BinaryIO) -> Iterator[str]:
    from openpyxl import load_workbook

    # A workbook that a program wrote has formulas with no stored values, so both readings are needed.
    books = [load_workbook(file, read_only=True, data_only=data_only) for data_only in (True, False)]
    for values, formulas in zip(*(book.worksheets for book in books), strict=True):
        yield f"[Sheet {values.title}]"
        # Some programs state a wrong size for a sheet, which would hide rows.
        values.reset_dimensions()
        formulas.reset_dimensions()
        for stored, written in zip(values.values, formulas.values, strict=True):
            pairs = zip(stored, written, strict=True)
            if line := row(formula if value is None else value for value, formula in pairs):
                yield line


def main(kind: str, seconds: int, memory: int, characters: int) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    logging.disable()
    warnings.simplefilter("ignore")
    # openpyxl imports numpy if it can, whose threads would take much of the memory limit.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    for text in {"pdf": pdf, "docx": docx, "xlsx": xlsx}[kind](sys.stdin.buffer):
        sys.stdout.buffer.write(f"{text[:characters]}\n".encode(errors="replace"))
        characters -= len(text) + 1
        if characters < 0:
            sys.stdout.buffer.write(b"[The rest of this document is past the limit on extracted text.]\n")
            return


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
