"""Reads what a model wrote: a call's arguments, a result given as text, and a reply still being streamed."""

import json
import math
import re
import secrets
from collections.abc import Sequence
from typing import Any

from opc_site.llm.messages import Draft, ToolCall, ToolSpec
from opc_site.text import storable

DEEPEST = 64
FENCED = re.compile(r"(?:```(?:json\w?)?|<tool_call>)\s*+(?=\{)", re.IGNORECASE)
SHOWN_FIELD = re.compile(r'"(?:summary|answer)"\s*:\s*"((?:[^"\\]++|\\u[0-9a-fA-F]{4}|\\[^u])*+)')
JSON_START = re.compile(r'\s*(?:`{1,3}[a-zA-Z]{0,4}\s*$|(?:```(?:json)?\s*)?\{\s*(?:"|$))', re.IGNORECASE)
# Not strict: models put real line breaks inside strings.
DECODER = json.JSONDecoder(strict=False)


def parse_arguments(text: str) -> dict[str, Any] | None:
    """The arguments as an object that any database can store, or None if they are not a JSON object."""
    try:
        value = DECODER.decode(text) if text.strip() else {}
        if isinstance(value, str):
            # Some servers encode the arguments twice.
            value = DECODER.decode(value)
        return _clean(value, DEEPEST) if isinstance(value, dict) else None
    except (ValueError, RecursionError):
        return None


def result_from_text(text: str, results: Sequence[ToolSpec]) -> ToolCall | None:
    """The result call that a reply gave as JSON: the whole reply, or the one fenced block that matches."""
    if (whole := parse_arguments(text)) is not None:
        found = [_match(whole, results)]
    else:
        found = [_match(value, results) for value in _fenced_objects(text)]
    matches = {(name, json.dumps(arguments, ensure_ascii=False)) for name, arguments in filter(None, found)}
    return ToolCall(new_call_id(), *matches.pop()) if len(matches) == 1 else None


def visible_text(draft: Draft) -> str:
    """What to show of a reply that is still being written."""
    text = "".join(draft.text)
    if JSON_START.match(text):
        return shown_field(text)
    return shown_field("".join(draft.call_arguments)) or text


def new_call_id() -> str:
    """Nine letters and digits is the one form that every provider accepts."""
    return secrets.token_hex(5)[:9]


def _clean(value: Any, depth: int) -> Any:
    if depth < 0 or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError("Not storable as JSON")
    if isinstance(value, dict):
        return {storable(key): _clean(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_clean(item, depth - 1) for item in value]
    return storable(value) if isinstance(value, str) else value


def _fenced_objects(text: str) -> list[dict[str, Any]]:
    objects, at = [], 0
    while opening := FENCED.search(text, at):
        try:
            value, at = DECODER.raw_decode(text, opening.end())
            objects.append(_clean(value, DEEPEST))
        except (ValueError, RecursionError):
            # The broken block may be the real result, and the others only its examples.
            return []
    return objects


def _match(value: dict[str, Any], results: Sequence[ToolSpec]) -> tuple[str, dict[str, Any]] | None:
    for result in results:
        if value.get("name") == result.name:
            inner = value.get("arguments", value.get("parameters"))
        elif list(value) == [result.name]:
            inner = value[result.name]
        else:
            continue
        arguments = parse_arguments(inner) if isinstance(inner, str) else inner
        if isinstance(arguments, dict):
            return result.name, arguments
    if value.keys() == {"name", "arguments"}:
        return None

    def fitness(result: ToolSpec) -> tuple[bool, int]:
        known = len(value.keys() & result.parameters.get("properties", {}).keys())
        return bool(known) and value.keys() >= set(result.parameters.get("required", ())), known

    best = max(results, key=fitness, default=None)
    return (best.name, value) if best and fitness(best)[1] else None


def shown_field(partial: str) -> str:
    if not (found := SHOWN_FIELD.search(partial)):
        return ""
    try:
        text = DECODER.decode(f'"{found[1]}"')
    except ValueError:
        text = found[1]
    # The second half of a surrogate pair may still be on its way.
    return storable(text[:-1] if "\ud800" <= text[-1:] <= "\udbff" else text)
