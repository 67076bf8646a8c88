"""JSON at orjson's speed, with the standard library for what only it accepts."""

import json
from typing import Any

import orjson


def dumps(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        # A tool's schema may hold an integer of any size.
        return json.dumps(value).encode()


def loads(data: bytes) -> Any:
    """None if `data` is not JSON."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        pass
    try:
        # Servers send lone surrogates and raw control characters.
        return json.loads(data.decode(errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return None
