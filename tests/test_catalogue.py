"""The Chinese catalogue. A message that has no translation yet fails nothing here."""

import re
from collections import Counter

import polib
import pytest
from django.conf import settings

FOLDER = settings.PACKAGE / "locale" / "zh_Hans" / "LC_MESSAGES"
PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[.\d]*[sdf]|%|\{\w+\}|</?\w[^>]*>")


def translations(entries):
    return {
        (entry.msgctxt, entry.msgid_plural or entry.msgid): entry.msgstr or entry.msgstr_plural[0]
        for entry in entries
        if entry.msgid
    }


@pytest.fixture(scope="module")
def source():
    return translations(polib.pofile(FOLDER / "django.po").translated_entries())


def test_each_translation_has_the_placeholders_and_tags_of_its_message(source):
    assert len(source) > 1000
    differing = {
        message: text
        for (_context, message), text in source.items()
        if Counter(PLACEHOLDER.findall(message)) != Counter(PLACEHOLDER.findall(text))
    }
    assert not differing


def test_the_compiled_catalogue_matches_its_source(source):
    assert translations(polib.mofile(FOLDER / "django.mo")) == source
