import re

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replaces NUL and lone surrogates, which databases and JSON encoders refuse."""
    return UNSTORABLE.sub("\ufffd", text)


def clip(text: str, limit: int) -> str:
    """Keeps the start and the end of `text` within `limit` bytes, and says how much is missing."""
    data = text.encode()
    if len(data) <= limit:
        return text
    room = max(limit - 50, 0)
    head, tail = data[: room * 3 // 4], data[len(data) - room // 4 :]
    gap = f"\n[... {len(data) - len(head) - len(tail):,} bytes left out ...]\n"
    return head.decode(errors="ignore") + gap + tail.decode(errors="ignore")
