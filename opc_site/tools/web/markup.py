"""A program of its own: reads HTML on standard input and prints it as Markdown.

A page can be made to take a parser any amount of time and memory, so this never runs in a worker.
It is run by its path and imports nothing of OPC: `markup.py SECONDS MEMORY_BYTES URL CHARSET`.
"""

import re
import resource
import sys
import warnings
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

NOISE = "head, script, style, template, svg, iframe, nav, [role=navigation], [hidden]"


def as_markdown(html: bytes, url: str, charset: str) -> str:
    page = BeautifulSoup(html, "lxml", from_encoding=charset or None)
    title = page.title.get_text(" ", strip=True) if page.title else ""
    for element in page.select(NOISE):
        element.extract()
    for image in page.find_all("img"):
        image.replace_with(f"[image: {image['alt']}]" if image.get("alt") else "")
    for link in page.find_all("a", href=True):
        target, link.attrs = str(link["href"]), {}
        with suppress(ValueError):
            if not target.startswith(("#", "javascript:", "data:")):
                link["href"] = urljoin(url, target)
    converter = MarkdownConverter(heading_style="atx", escape_underscores=False, escape_asterisks=False)
    try:
        text = converter.convert_soup(page)
    except RecursionError:
        # Old pages that never close their tags nest thousands deep.
        text = page.get_text("\n", strip=True)
    text = re.sub(r"\n{3,}", "\n\n", text).strip()
    return f"Title: {title}\n\n{text}" if title else text


if __name__ == "__main__":
    seconds, memory = int(sys.argv[1]), int(sys.argv[2])
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    warnings.simplefilter("ignore")
    sys.stdout.buffer.write(as_markdown(sys.stdin.buffer.read(), *sys.argv[3:]).encode(errors="replace"))
