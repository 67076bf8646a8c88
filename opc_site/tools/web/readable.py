"""The text of what was downloaded."""

import asyncio
import codecs
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from opc_site import limits
from opc_site.text import storable
from opc_site.tools.tool import ToolError
from opc_site.tools.web.download import Download
from opc_site.tools.workspace.decoding import NotText, decode
from opc_site.tools.workspace.documents import EXTRACTOR, PDF

MARKUP = Path(__file__).with_name("markup.py")
HTML_TYPES = ("text/html", "application/xhtml+xml")
# Python has these codecs for host names. They take quadratic time.
NO_CHARSETS = ("idna", "punycode")
# Few, since each may run a parser that is allowed much memory.
READERS = ThreadPoolExecutor(2, "web")


async def readable(page: Download) -> str:
    abandoned = threading.Event()
    try:
        return await asyncio.wrap_future(READERS.submit(lambda: storable(_text(page, abandoned))))
    finally:
        abandoned.set()


def _text(page: Download, abandoned: threading.Event) -> str:
    bounds = (limits.DOCUMENT_SECONDS, limits.DOCUMENT_MEMORY_BYTES)
    if page.content.startswith(PDF):
        return _parse(page, abandoned, EXTRACTOR, "pdf", *bounds, limits.DOCUMENT_CHARACTERS)
    if page.content_type in HTML_TYPES:
        return _parse(page, abandoned, MARKUP, *bounds, page.url, storable(page.charset))
    # A charset that is absent, unknown or not true of the content is left to detection.
    with suppress(LookupError, ValueError):
        if codecs.lookup(page.charset).name not in NO_CHARSETS:
            return page.content.decode(page.charset).removeprefix("\ufeff")
    try:
        return decode(page.content)
    except NotText:
        kind = f"{page.content_type}, {len(page.content):,} bytes"
        raise ToolError(f"This is not a web page, text or a PDF ({kind}).") from None


def _parse(page: Download, abandoned: threading.Event, program: Path, *arguments: object) -> str:
    command = [sys.executable, "-I", str(program), *map(str, arguments)]
    # Files, because a PDF is read from its end, and a full pipe would stall the parser.
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as text:
        source.write(page.content)
        source.seek(0)
        with subprocess.Popen(
            command, stdin=source, stdout=text, stderr=subprocess.DEVNULL, env={}
        ) as parser:
            # The program bounds its own time.
            while parser.poll() is None:
                if abandoned.wait(0.02):
                    parser.kill()
                    break
        if parser.returncode:
            raise ToolError(f"This {page.content_type} is damaged, or takes too much time or memory to read.")
        text.seek(0)
        return text.read().decode(errors="replace")
