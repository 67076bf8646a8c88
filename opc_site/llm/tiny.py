"""What a tiny model needs beyond schema mode: less to choose from, and an end to everything it writes."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from opc_site.llm.messages import Message, Reply, Request, ToolCall, ToolSpec
from opc_site.llm.results import parse_arguments, shown_field
from opc_site.llm.schemas import Schema, enforceable, rewrite
from opc_site.text import clip

# It wanders at the usual temperature, and loops at a low one. llama.cpp's DRY ends long repeats.
SAMPLING = {"temperature": 0.2, "dry_multiplier": 0.8, "dry_allowed_length": 12}
# Given only a persona, it often says that it cannot know.
ANSWER_FIRST = "Give the answer first."
REMINDER_BYTES = 600
PLAIN_TOKENS = 256
TEXT, ITEM_TEXT, ITEMS = 400, 160, 3
# A full stop after a digit may only number an item of a list.
WHOLE_SENTENCES = re.compile(r".*(?:[^\d\s][.!?](?=\s|$)|[\u3002\uff01\uff1f])", re.DOTALL)


def simplified(request: Request) -> Request:
    """It gets no tools: it would call them on files that it makes up, and lose sight of the question."""
    request = replace(request, tools=(), results=[_narrowed(r) for r in request.results if r.for_tiny])
    request = replace(request, messages=_history(request))
    if request.results:
        return request
    return replace(
        request,
        system=f"{request.system}\n\n{ANSWER_FIRST}".lstrip(),
        max_output=min(request.max_output or PLAIN_TOKENS, PLAIN_TOKENS),
    )


def finished(reply: Reply, *, plain: bool) -> Reply:
    """Ends what a bound broke off. Asked to be shorter, it would only write as much again."""
    message = reply.message
    if plain and reply.cut_off and message.text.strip():
        return Reply(replace(message, text=f"{_whole(message.text)} […]"), reply.usage)
    return replace(reply, message=replace(message, calls=tuple(map(_tidied_call, message.calls))))


def _history(request: Request) -> list[Message]:
    """It copies what it wrote before, so of an earlier turn's call of another kind only the answer stays."""
    messages, wanted = request.messages, {result.name for result in request.results}
    start = max((place for place, message in enumerate(messages) if message.role == "user"), default=0)
    kept = []
    for message in messages[:start]:
        if any(call.name not in wanted for call in message.calls):
            if said := shown_field(message.calls[-1].arguments):
                kept.append(Message("assistant", said))
        elif message.role != "tool":
            kept.append(message)
    kept += messages[start:]
    if kept and kept[-1].role == "tool":
        # It answers whatever it read last.
        kept.append(Message("user", clip(messages[start].text, REMINDER_BYTES)))
    return kept


def _narrowed(result: ToolSpec) -> ToolSpec:
    shapes = result.tiny_shapes or result.shapes or [result.parameters]
    shapes = [rewrite(enforceable(shape), _within(TEXT)) for shape in shapes]
    return replace(result, shapes=shapes)


def _within(characters: int) -> Callable[[Schema], Schema]:
    def change(part: Schema) -> Schema:
        if part.get("type") == "string" and not part.keys() & {"enum", "const"}:
            part.setdefault("minLength", 1)
            part["maxLength"] = max(min(part.get("maxLength", characters), characters), part["minLength"])
        elif part.get("type") == "array":
            part["maxItems"] = max(min(part.get("maxItems", ITEMS), ITEMS), part.get("minItems", 0))
            part["items"] = rewrite(part.get("items") or {"type": "string"}, _within(ITEM_TEXT))
        elif part.get("type") == "object":
            part |= {"properties": part.get("properties", {}), "additionalProperties": False}
        return part

    return change


def _tidied_call(call: ToolCall) -> ToolCall:
    arguments = _tidied(parse_arguments(call.arguments), [])
    return replace(call, arguments=json.dumps(arguments, ensure_ascii=False))


def _tidied(value: Any, listed: list[Any]) -> Any:
    """It fills a list with what it has just written. `listed` has the items of an object's lists so far."""
    if isinstance(value, dict):
        own: list[Any] = []
        return {name: _tidied(part, own) for name, part in value.items()}
    if isinstance(value, list):
        start = len(listed)
        for item in value:
            if (item := _tidied(item, [])) not in listed:
                listed.append(item)
        return listed[start:]
    if isinstance(value, str) and len(value) in (ITEM_TEXT, TEXT):
        whole = _whole(value)
        return whole if WHOLE_SENTENCES.fullmatch(whole) else f"{whole}…"
    return value


def _whole(text: str) -> str:
    """Its whole sentences or, with none, its whole words."""
    found = WHOLE_SENTENCES.match(text)
    return found[0] if found else text.rstrip().rpartition(" ")[0] or text
