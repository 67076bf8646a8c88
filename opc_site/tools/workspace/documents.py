"""The text of any file: plain files as they are, documents extracted once for each content."""

import codecs
import hashlib
import io
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from opc_site import limits
from opc_site.tools.workspace.decoding import NotText, decode, lines_of
from opc_site.tools.workspace.store import Store, file_lock

PDF, ZIP, OLD_OFFICE = b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
ZIPPED = {"docx": "docx", "xlsx": "xlsx", "xlsm": "xlsx"}
EXTRACTOR = Path(__file__).with_name("extract.py")

_extracting = threading.BoundedSemaphore(2)


class Unreadable(NotText):
    """A document that should have text, and could not be parsed."""


def document_kind(path: str, start: bytes) -> str:
    """Empty for a file that is no document. Content counts too: a model can write text to report.pdf."""
    if start.startswith(PDF):
        return "pdf"
    if start.startswith(OLD_OFFICE):
        return "old"
    return ZIPPED.get(path.rpartition(".")[2].lower(), "") if start.startswith(ZIP) else ""


@contextmanager
def text_lines(store: Store, path: str, file: io.FileIO) -> Iterator[Iterator[str]]:
    """Streams the lines of `file`, or raises NotText."""
    kind = _readable_kind(path, file)
    source = _extracted(store, kind, file).open("rb", buffering=0) if kind else file
    with io.BufferedReader(source, 256 * 1024) as buffered:
        lines = lines_of(buffered)
        yield lines


def loose_text(name: str, chunks: Iterable[bytes], *, characters: int) -> str:
    """The first `characters` of a file that is in no workspace, or raises NotText."""
    with tempfile.TemporaryDirectory() as folder:
        source, extracted = Path(folder, "source"), Path(folder, "text")
        with source.open("wb") as copy:
            copy.writelines(chunks)
        with io.FileIO(source) as file:
            if kind := _readable_kind(name, file):
                with _extracting:
                    if problem := _run_extractor(kind, file, extracted):
                        raise Unreadable(f"cannot be read as a .{kind} file: {problem}")
        with (extracted if kind else source).open("rb") as text:
            # No character takes more than four bytes, nor does a byte order mark.
            return decode(text.read(4 * characters + 4))[:characters]


def _readable_kind(path: str, file: io.FileIO) -> str:
    kind = document_kind(path, os.pread(file.fileno(), 8, 0))
    if kind == "old":
        raise Unreadable("has a password or an old Office format. Save it as .docx or .xlsx, without one")
    return kind


def _extracted(store: Store, kind: str, file: io.FileIO) -> Path:
    file.seek(0)
    digest = hashlib.file_digest(file, "sha256").hexdigest()
    text, failure, lock = (store.path("texts", f"{digest}.{kind}{end}") for end in ("", ".failed", ".lock"))
    if text.exists():
        return text
    store.create()
    text.parent.mkdir(exist_ok=True)
    with file_lock(lock):
        if not text.exists() and not failure.exists():
            with _extracting, store.scratch() as draft:
                if problem := _run_extractor(kind, file, draft):
                    draft.write_text(problem)
                draft.replace(failure if problem else text)
    if not text.exists():
        raise Unreadable(f"cannot be read as a .{kind} file: {failure.read_text()}")
    return text


def _run_extractor(kind: str, file: io.FileIO, target: Path) -> str:
    """Gives what is wrong with the document, if anything. Raises for what may go better next time."""
    bounds = (limits.DOCUMENT_SECONDS, limits.DOCUMENT_MEMORY_BYTES, limits.DOCUMENT_CHARACTERS)
    file.seek(0)
    with target.open("wb", buffering=0) as output:
        output.write(codecs.BOM_UTF8)
        try:
            done = subprocess.run(
                [sys.executable, "-I", EXTRACTOR, kind, *map(str, bounds)],
                stdin=file,
                stdout=output,
                stderr=subprocess.PIPE,
                env={},
                timeout=limits.DOCUMENT_SECONDS * 3,
                start_new_session=True,
            )
        except subprocess.TimeoutExpired:
            raise Unreadable("could not be read in time, as the server is busy. Try again") from None
        os.fsync(output.fileno())
    if done.returncode in (-signal.SIGKILL, -signal.SIGXCPU) or b"MemoryError" in done.stderr:
        return "it needs too much time or memory. Split it into smaller files"
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
        return f"it is damaged or has a password ({cause})"
    return ""
