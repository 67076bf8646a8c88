"""Sentences that the runtime stores once, and that each reader sees in their own language."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.utils.translation import gettext, override

# Pairs of a message, marked with `gettext_noop`, and the text for its placeholders. It can be stored as JSON.
Wording = list[Sequence[Any]]


def wording(message: str, **values: object) -> Wording:
    """Join several with `+`."""
    return [[message, {name: str(value) for name, value in values.items()}]]


def in_english(parts: Wording) -> str:
    return _spoken(parts, str)


def translated(parts: Wording) -> str:
    return _spoken(parts, gettext)


@contextmanager
def for_the_record() -> Iterator[None]:
    """What is stored, or sent to a model or a receiver, is English, whoever's request brings it about."""
    with override(settings.LANGUAGE_CODE):
        yield


def _spoken(parts: Wording, translate: Callable[[str], str]) -> str:
    return " ".join(translate(message) % values for message, values in parts).strip()
