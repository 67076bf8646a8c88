"""Where a query's words are in a text."""

import re

from opc_site.search.matching import telling_words
from opc_site.search.words import FIELD_CHARACTERS, is_unspaced

LEAD, LENGTH = 30, 220
MARKDOWN = re.compile(r"^ *#+ |\*\*|`|\[(?=[^][]*\]\()|\]\([^\s)]*\)?", re.MULTILINE)


def places(text: str, query: str) -> list[tuple[int, int]]:
    """The start and end of each stretch that matches. Chinese words overlap, and are joined."""
    choices = [re.escape(word) for word in sorted(telling_words(query), key=len, reverse=True)]
    stretches: list[tuple[int, int]] = []
    for found in re.finditer(f"(?=({'|'.join(choices)}))", text, re.IGNORECASE) if choices else ():
        start, end = found.span(1)
        if start and _in_a_spaced_word(text[start - 1]) and _in_a_spaced_word(text[start]):
            continue
        if stretches and start <= stretches[-1][1]:
            start, earlier_end = stretches.pop()
            end = max(end, earlier_end)
        stretches.append((start, end))
    return stretches


def _in_a_spaced_word(character: str) -> bool:
    return character.isalnum() and not is_unspaced(character)


def excerpt(query: str, *texts: str) -> str:
    """A line or two from just before the first match, or from the start."""
    text = " ".join(each[:FIELD_CHARACTERS] for each in texts)
    lowered = text.lower()
    starts = [lowered.find(word.lower()) for word in telling_words(query)]
    first = min((start for start in starts if start >= 0), default=0)
    start = max(first - LEAD, 0)
    if start and (space := text.find(" ", start, first)) >= 0:
        start = space + 1
    line = " ".join(MARKDOWN.sub("", text[start : start + LENGTH]).split())
    return ("…" if start else "") + line + ("…" if start + LENGTH < len(text) else "")
