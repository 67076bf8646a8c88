"""Takes secrets out of what a server says, before it reaches a model, a page or the record."""

import json
from collections.abc import Iterable
from urllib.parse import quote

# Settings such as `1` or `true` are passed as secrets too, and hiding them would garble every result.
SHORTEST = 6


def scrub(text: str, secrets: Iterable[str]) -> str:
    # Of `Bearer TOKEN`, a server repeats the token alone.
    parts = {part for secret in secrets for part in (secret, secret.rpartition(" ")[2])}
    parts = {part for part in parts if len(part) >= SHORTEST}
    spellings = {form for part in parts for form in (part, json.dumps(part)[1:-1], quote(part, safe=""))}
    for spelling in sorted(spellings, key=len, reverse=True):
        text = text.replace(spelling, "[secret]")
    return text
