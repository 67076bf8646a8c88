"""The text of what was downloaded."""

import asyncio
import codecs
import subprocess
import sys
import tempfile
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
    return await asyncio.get_running_loop().run_in_executor(READERS, lambda: storable(_text(page)))


def _text(page: Download) -> str:
    bounds = (limits.DOCUMENT_SECONDS, limits.DOCUMENT_MEMORY_BYTES)
    if page.content.startswith(PDF):
        return _parse(page, EXTRACTOR, "pdf", *bounds, limits.DOCUMENT_CHARACTERS)
    if page.content_type in HTML_TYPES:
        return _parse(page, MARKUP, *bounds, page.url, storable(page.charset))
    # A charset that is absent, unknown or not true of the content is left to detection.
    with suppress(LookupError, ValueError):
        if codecs.lookup(page.charset).name not in NO_CHARSETS:
            return page.content.decode(page.charset).removeprefix("\ufeff")
    try:
        return decode(page.content)
    except NotText:
        kind = f"{page.content_type}, {len(page.content):,} bytes"
        raise ToolError(f"This is not a web page, text or a PDF ({kind}).") from None


def _parse(page: Download, program: Path, *arguments: object) -> str:
    # A file, because a PDF is read from its end.
    with tempfile.TemporaryFile() as file:
        file.write(page.content)
        file.seek(0)
        command = [sys.executable, "-I", str(program), *map(str, arguments)]
        with suppress(subprocess.CalledProcessError, subprocess.TimeoutExpired):
            done = subprocess.run(
                command,
                stdin=file,
                capture_output=True,
                env={},
                timeout=limits.DOCUMENT_SECONDS * 3,
                check=True,
            )
            return done.stdout.decode(errors="replace")
    raise ToolError(f"This {page.content_type} is damaged, or takes too much time or memory to read.")
