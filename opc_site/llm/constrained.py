"""Schema mode: small models ignore tools, but cannot leave a JSON schema that the server enforces.

The request becomes a plain chat, which every template accepts, and the reply's JSON becomes a call again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from opc_site.llm import tiny
from opc_site.llm.messages import Message, Reply, Request, ToolCall, ToolSpec
from opc_site.llm.resolved import Model
from opc_site.llm.results import new_call_id, parse_arguments, result_from_text
from opc_site.llm.schemas import Schema, enforceable, sketch

ANSWER = ToolSpec(
    "answer",
    "Give your answer.",
    {"type": "object", "properties": {"answer": {"type": "string"}}, "required": ["answer"]},
)


@dataclass(frozen=True)
class Constraint:
    # What is sent: no tools, and only user and assistant messages in turn.
    request: Request
    # What the reply may be. With none, it is plain text.
    choices: Sequence[ToolSpec]
    # With several choices the reply names its own. A lone result is written bare.
    named: bool
    tiny: bool

    def fields(self) -> dict[str, Any]:
        """What to add to the request's body."""
        fields: dict[str, Any] = dict(tiny.SAMPLING) if self.tiny else {}
        if self.choices:
            schema = {"name": "reply", "schema": self._schema()}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        return fields

    def outcome(self, reply: Reply) -> Reply:
        message = reply.message if reply.cut_off else self._read(reply.message)
        reply = replace(reply, message=message)
        return tiny.finished(reply, plain=not self.choices) if self.tiny else reply

    def _read(self, message: Message) -> Message:
        value = parse_arguments(message.text) if self.choices and message.text else None
        if value is None:
            return message
        if not self.named:
            call: ToolCall | None = ToolCall(new_call_id(), self.choices[0].name, message.text.strip())
        elif not (call := result_from_text(message.text, self.choices)):
            return message
        if call and call.name == ANSWER.name and ANSWER in self.choices:
            return Message("assistant", str(orjson.loads(call.arguments).get("answer", "")))
        return Message("assistant", calls=(call,) if call else ())

    def _schema(self) -> Schema:
        shapes = [_schema_of(choice) for choice in self.choices]
        if not self.named:
            return shapes[0]
        options = [
            {
                "type": "object",
                "properties": {"name": {"const": choice.name}, "arguments": shape},
                "required": ["name", "arguments"],
                "additionalProperties": False,
            }
            for choice, shape in zip(self.choices, shapes, strict=True)
        ]
        return {"anyOf": options}


def constrain(model: Model, request: Request) -> Constraint:
    if model.tiny:
        request = tiny.simplified(request)
    endings = list(request.results) or ([ANSWER] if request.tools else [])
    choices = [*request.tools, *endings]
    system = "\n\n".join(filter(None, [request.system, _instructions(choices)]))
    plain = replace(
        request, system=system, messages=_as_chat(request.messages, choices), tools=(), results=()
    )
    # Only the schema narrows, so that the prompt's prefix stays the same.
    return Constraint(plain, endings if _going_in_circles(request) else choices, len(choices) > 1, model.tiny)


def _schema_of(choice: ToolSpec) -> Schema:
    shapes = [enforceable(shape) for shape in choice.shapes or [choice.parameters]]
    return {"anyOf": shapes} if len(shapes) > 1 else shapes[0]


def _instructions(choices: Sequence[ToolSpec]) -> str:
    """The server enforces the schema without showing it to the model."""
    if len(choices) <= 1:
        return "".join(f"{c.description} Reply with JSON: {sketch(_schema_of(c))}" for c in choices)
    lines = [f"- {choice.name} {sketch(_schema_of(choice))}: {choice.description}" for choice in choices]
    return "\n".join(['Reply with one call, as JSON: {"name": ..., "arguments": ...}. The calls:', *lines])


def _going_in_circles(request: Request) -> bool:
    """Whether the model should now be left with only the calls that end its turn."""
    actions = []
    for message in reversed(request.messages):
        if message.role == "user":
            break
        actions += [(call.name, call.arguments) for call in message.calls]
    return len(actions) >= 3 and actions[0] == actions[1] == actions[2]


def _as_chat(messages: Sequence[Message], choices: Sequence[ToolSpec]) -> list[Message]:
    turns: list[tuple[Any, list[str]]] = []
    names: dict[str, str] = {}
    for message in messages:
        names |= {call.id: call.name for call in message.calls}
        if message.role == "tool":
            role, parts = "user", [f"Result of {names.get(message.call_id, 'the call')}:\n{message.text}"]
        else:
            role, parts = message.role, [message.text, *(_as_text(call, choices) for call in message.calls)]
        if not turns or turns[-1][0] != role:
            turns.append((role, []))
        turns[-1][1].extend(filter(None, parts))
    return [Message(role, "\n\n".join(parts)) for role, parts in turns]


def _as_text(call: ToolCall, choices: Sequence[ToolSpec]) -> str:
    """A small model copies the form of its earlier replies, so they take the form that is wanted now."""
    if not choices:
        arguments = parse_arguments(call.arguments) or {}
        return "\n".join(f"{name}: {_words(value)}" for name, value in arguments.items() if value)
    if len(choices) == 1 and call.name == choices[0].name:
        return call.arguments
    return f'{{"name": "{call.name}", "arguments": {call.arguments}}}'


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(map(_words, value.values()))
    return "; ".join(map(_words, value)) if isinstance(value, list) else str(value)
