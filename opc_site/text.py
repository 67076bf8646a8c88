import re

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Controls, characters that take no room or reorder their neighbours, and what only looks like a space.
UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u034f\u061c\u115f\u1160\u1680\u17b4\u17b5\u180b-\u180f\u2000-\u200f"
    "\u2028-\u202f\u205f-\u206f\u2800\u3000\u3164\ufe00-\ufe0e\ufeff\uffa0\ufff0-\ufffc"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")


def visible(text: str) -> str:
    """Spells out what could make a command look like another."""
    return UNSEEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)


def storable(text: str) -> str:
    """Replaces NUL and lone surrogates, which databases and JSON encoders refuse."""
    return UNSTORABLE.sub("\ufffd", text)


def spreadsheet_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from taking the cell for a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def clip(text: str, limit: int) -> str:
    """Keeps the start and the end of `text` within `limit` bytes, and says how much is missing."""
    data = text.encode()
    if len(data) <= limit:
        return text
    room = max(limit - 50, 0)
    head, tail = data[: room * 3 // 4], data[len(data) - room // 4 :]
    gap = f"\n[... {len(data) - len(head) - len(tail):,} bytes left out ...]\n"
    return head.decode(errors="ignore") + gap + tail.decode(errors="ignore")
