"""Choosing the few agents, roles or lessons that a prompt has room for, by the words that they share."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

Thing = TypeVar("Thing")

HAN = "\u3040-\u30ff\u3400-\u9fff"
# A word's first letters stand for its stem. Chinese has no spaces, so it goes by pairs of characters.
TERM = re.compile(rf"(?=([{HAN}]{{2}}))|([^\W_{HAN}]{{3,5}})[^\W_{HAN}]*")
COMMON = frozenset(["the", "and", "for", "that", "this", "with", "our", "you", "your", "are", "its", "from"])
READ_CHARACTERS = 4000


def terms(text: str) -> frozenset[str]:
    return _terms(text[:READ_CHARACTERS])


@lru_cache(maxsize=1024)
def _terms(text: str) -> frozenset[str]:
    return frozenset(pair or stem for pair, stem in TERM.findall(text.casefold())) - COMMON


def most_relevant(things: Sequence[Thing], *, to: str, words: Callable[[Thing], str]) -> list[Thing]:
    """All of them, best first. A rare word counts for more, and a tie keeps the order given."""
    wanted = terms(to)
    shared = [terms(words(thing)) & wanted for thing in things]
    holders = Counter(term for each in shared for term in each)
    scores = [math.fsum(math.log(1 + len(things) / holders[term]) for term in each) for each in shared]
    return [things[place] for place in sorted(range(len(things)), key=lambda place: -scores[place])]
