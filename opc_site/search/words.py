"""How text is cut into words, alike for what is indexed and for what is asked.

Neither database can find the words in Chinese, Japanese or Korean, so each two neighbouring characters
count as one.
"""

import re
import unicodedata

# Python and PostgreSQL read these three alike.
ACCENTS = r"[\u0300-\u036f]"
SEPARATORS = (
    r"[\u0001-\u002f\u003a-\u0040\u005b-\u0060\u007b-\u00bf\u2000-\u2bff\u3000-\u3004\u3008-\u3020\u30fb"
    r"\ufe00-\ufe6f\ufffd\U0001f000-\U0001faff]+"
)
UNSPACED = r"[\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f]"

# What keeps a row within PostgreSQL's 1 MB for a tsvector, past which the row's write would fail.
FIELD_CHARACTERS = 30_000
ROW_CHARACTERS = 60_000


def plain(text: str) -> str:
    """Without accents or punctuation, and with unspaced scripts set apart. The databases fold the case."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", re.sub(ACCENTS, "", unicodedata.normalize("NFKD", text)))
    return re.sub(f"({UNSPACED}+)", r" \1 ", re.sub(SEPARATORS, " ", text[:ROW_CHARACTERS]))


def indexed_words(text: str) -> str:
    """Doubling each character turns 定价表 into 定 定价 价表 表."""
    return re.sub(UNSPACED, lambda found: f"{found[0]} {found[0]}", plain(text))


INDEXED_WORDS_IN_POSTGRESQL = rf"""
    regexp_replace(regexp_replace(regexp_replace(
        left(normalize(regexp_replace(normalize($1, NFKD), '{ACCENTS}', '', 'g'), NFC), {ROW_CHARACTERS}),
    '{SEPARATORS}', ' ', 'g'), '({UNSPACED}+)', ' \1 ', 'g'), '({UNSPACED})', '\1 \1', 'g')
"""


def is_unspaced(word: str) -> bool:
    return bool(re.match(UNSPACED, word))


def asked_words(query: str) -> list[str]:
    """In order and each once. None holds a quotation mark, or anything else that a query language reads."""
    words = []
    for word in plain(query).split():
        if is_unspaced(word):
            words += [word[start : start + 2] for start in range(max(len(word) - 1, 1))]
        elif any(map(str.isalnum, word)):
            words.append(word[:100])
    return list(dict.fromkeys(words))
