"""What every wire format needs to gather a streamed reply."""

import json
import re
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

import orjson

from opc_site.llm.messages import Draft, Message, Request, ToolCall, Usage
from opc_site.llm.resolved import Model
from opc_site.llm.results import new_call_id, parse_arguments
from opc_site.llm.thinking import ThinkFilter, drop_unopened
from opc_site.text import UNSTORABLE, storable

NAME_CHARACTERS = 200
PLAIN = re.compile(r"[A-Za-z0-9_-]{1,64}")
# Fits a database's integer column.
MOST_TOKENS = 1_000_000_000


class StreamFailure(Exception):
    """The provider reported an error after it had answered 200."""

    def __init__(self, error: Any) -> None:
        self.error = error


class Declined(Exception):
    """The provider's content filter ended the reply."""


@dataclass
class OpenCall:
    id: str
    name: str
    pieces: list[str] = field(default_factory=list)
    extra: Any = None


class Reader:
    def __init__(self, model: Model, request: Request, draft: Draft) -> None:
        self.model, self.request, self.draft = model, request, draft
        self.calls: list[OpenCall] = []
        self.usage: Usage | None = None
        # The content is whole once `complete`; nothing at all follows once `ended`.
        self.complete = self.ended = self.cut_off = False
        self._text: list[str] = []
        self._filter = ThinkFilter()

    def read(self, event: dict[str, Any]) -> None:
        raise NotImplementedError

    def kept(self) -> dict[str, Any]:
        """What the provider wants back with this reply."""
        raise NotImplementedError

    def add_text(self, piece: str) -> None:
        self.draft.received += len(piece)
        if shown := self._filter.feed(piece):
            self._text.append(shown)
            self.draft.text.append(storable(shown))

    def start_call(self, call_id: str | None, name: str | None) -> OpenCall:
        call = OpenCall(str(call_id or ""), name or "")
        self.calls.append(call)
        self.draft.call_name, self.draft.call_arguments = storable(call.name), []
        return call

    def add_arguments(self, call: OpenCall, piece: Any) -> None:
        text = piece if isinstance(piece, str) else json.dumps(piece, ensure_ascii=False)
        call.pieces.append(text)
        self.draft.received += len(text)
        if call is self.calls[-1]:
            self.draft.call_arguments.append(storable(text))

    def set_usage(self, input_tokens: Any, output_tokens: Any, cached: Any = 0, written: Any = 0) -> None:
        counts = [count(value) for value in (input_tokens, output_tokens, cached, written)]
        # No prompt is empty: a server that counts zero has not counted.
        if counts[0]:
            self.usage = Usage(counts[0], counts[1], min(counts[2], counts[0]), min(counts[3], counts[0]))

    def message(self) -> Message:
        text = drop_unopened(joined([*self._text, self._filter.close()]))
        if self.cut_off:
            return Message("assistant", text)
        used = (
            {call.id for message in self.request.messages for call in message.calls} if self.calls else set()
        )
        calls = []
        for call in self.calls:
            call_id = storable(call.id)
            if not call_id or call_id in used or len(call_id) > NAME_CHARACTERS:
                call_id = new_call_id()
            used.add(call_id)
            name = storable(call.name)[:NAME_CHARACTERS] or "unnamed"
            calls.append(ToolCall(call_id, name, joined(call.pieces).strip() or "{}"))
        kept = self.kept()
        data = json.dumps({"model": self.model.ref, **kept}, ensure_ascii=False) if kept else ""
        # What could not be read again would fail every later call of the thread.
        data = storable(data) if parse_arguments(data) else ""
        return Message("assistant", text, tuple(calls), provider_data=data)


def count(value: Any) -> int:
    return int(value) if isinstance(value, int | float) and 0 <= value <= MOST_TOKENS else 0


def joined(pieces: list[str]) -> str:
    text = "".join(pieces)
    if not UNSTORABLE.search(text):
        return text
    # The two halves of a surrogate pair may have come in different chunks.
    return storable(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def kept_for(model: Model, message: Message) -> dict[str, Any]:
    """A reply's reasoning and signatures, which only the model that wrote them accepts."""
    data = orjson.loads(message.provider_data) if message.provider_data else {}
    return data if data.get("model") == model.ref else {}


def plain_id(text: str) -> str:
    """An id or a name that the strict vendors accept, though another provider's model may have made it up."""
    return text if PLAIN.fullmatch(text) else f"x{crc32(text.encode()):08x}"


def sendable_arguments(call: ToolCall) -> str:
    """Servers parse the calls in a history, and refuse all of it for one that is malformed."""
    try:
        return call.arguments if isinstance(orjson.loads(call.arguments), dict) else "{}"
    except orjson.JSONDecodeError:
        return "{}"
