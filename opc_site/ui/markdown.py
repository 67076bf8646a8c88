"""Markdown from people, models and tools, as HTML that can neither run nor load anything."""

import re
import time
from functools import lru_cache
from typing import Any

import nh3
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from opc_site.text import storable

LONGEST = 200_000
DEEPEST = 40
TAGS = "a blockquote br code em h3 h4 h5 h6 hr li ol p pre s strong table tbody td th thead tr ul"
# Of OPC's own pages, only those that agents cite.
LINKABLE = re.compile(r"https?://|mailto:|/knowledge/[0-9a-f]{25}/(\?passage=\d+)?\Z", re.IGNORECASE)


class TooCostly(Exception):
    pass


class Allowance:
    """Processor time and output in proportion to the text. Ordinary writing uses a small part of either."""

    def __init__(self, text: str) -> None:
        self.last_step, self.longest_step = time.thread_time(), 0.0
        self.deadline = self.last_step + 0.3 + len(text) * 3e-6
        self.link_characters = 10_000 + 4 * len(text)

    def spend(self, link_characters: int = 0) -> None:
        self.link_characters -= link_characters
        now = time.thread_time()
        # One long step is forgiven: it may be a garbage collection, which is no fault of the text.
        self.last_step, self.longest_step = now, max(self.longest_step, now - self.last_step)
        if self.link_characters < 0 or now - self.longest_step > self.deadline:
            raise TooCostly


def meter(state: Any, *position: Any) -> bool:
    """A parser rule that matches nothing, and is tried at every step."""
    # Just past this depth the parser would drop the text.
    if state.level > DEEPEST:
        raise TooCostly
    state.env["allowance"].spend()
    return False


class Renderer(RendererHTML):
    def link_open(self, tokens: list[Token], idx: int, options: Any, env: Any) -> str:
        return self.anchor(tokens[idx].attrs["href"], env)

    def image(self, tokens: Any, idx: int, options: Any, env: Any) -> str:
        """A link, so that nothing is fetched until a person asks for it."""
        image = tokens[idx]
        anchor, label = self.anchor(image.attrs["src"], env), escape(image.content or image.attrs["src"])
        already_linked = idx > 0 and tokens[idx - 1].type == "link_open"
        return label if already_linked else f"{anchor}{label}</a>"

    def anchor(self, address: Any, env: Any) -> str:
        # One long reference, used many times, would multiply the output.
        env["allowance"].spend(len(address))
        return f'<a href="{escape(address)}">' if LINKABLE.match(address) else "<a>"

    def heading_open(self, tokens: list[Token], idx: int, options: Any, env: Any) -> str:
        """Two levels down, below the page's own headings."""
        slash = "/" if tokens[idx].nesting < 0 else ""
        return f"<{slash}h{min(int(tokens[idx].tag[1]) + 2, 6)}>"

    heading_close = heading_open

    def td_open(self, tokens: list[Token], idx: int, options: Any, env: Any) -> str:
        """Alignment as an attribute, since inline styles are forbidden."""
        side = str(tokens[idx].attrs.get("style", "")).removeprefix("text-align:")
        return f'<{tokens[idx].tag} align="{side}">' if side else f"<{tokens[idx].tag}>"

    th_open = td_open


parser = MarkdownIt(
    "js-default", {"breaks": True, "linkify": True, "maxNesting": DEEPEST + 5}, renderer_cls=Renderer
)
parser.block.ruler.before("table", "meter", meter, {"alt": ["paragraph", "reference", "blockquote", "list"]})
parser.inline.ruler.before("text", "meter", meter)
# The inline rule links http:// addresses. This one also guesses, and would take README.md for a site.
parser.core.ruler.disable("linkify")

cleaner = nh3.Cleaner(
    tags=set(TAGS.split()),
    attributes={"a": {"href"}, "ol": {"start"}, "td": {"align"}, "th": {"align"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
    # What scrolls must be reachable by keyboard.
    set_tag_attribute_values={
        "a": {"target": "_blank"},
        "pre": {"tabindex": "0"},
        "table": {"tabindex": "0"},
    },
)


def markdown(text: str | None) -> SafeString:
    """Text that is too long or too intricate to format is shown whole, as it was written."""
    text = storable(str(text or ""))
    return formatted(text) if len(text) <= LONGEST else as_written(text)


@lru_cache(maxsize=128)
def formatted(text: str) -> SafeString:
    try:
        return mark_safe(cleaner.clean(parser.render(text, {"allowance": Allowance(text)})))
    except TooCostly:
        return as_written(text)


def as_written(text: str) -> SafeString:
    return format_html('<p class="as-written">{}</p>', text)
