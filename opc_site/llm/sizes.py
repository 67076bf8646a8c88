"""How big a request is, in bytes. No tokenizer is needed: every token takes at least one byte."""

from opc_site.llm.codec import dumps
from opc_site.llm.messages import Message, Request

# What a chat template puts around each message and each call.
FRAME_BYTES = 16


def text_bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def message_bytes(message: Message) -> int:
    if (size := message.memo.get("bytes")) is None:
        size = message.memo["bytes"] = _count_bytes(message)
    return size


def _count_bytes(message: Message) -> int:
    size = FRAME_BYTES + text_bytes(message.text) + len(message.call_id) + text_bytes(message.provider_data)
    for call in message.calls:
        size += FRAME_BYTES + len(call.id) + text_bytes(call.name) + text_bytes(call.arguments)
    return size


def prefix_bytes(request: Request) -> int:
    """The system text and the tools."""
    size = FRAME_BYTES + text_bytes(request.system)
    for tool in (*request.tools, *request.results):
        size += FRAME_BYTES + len(tool.name) + text_bytes(tool.description) + len(dumps(tool.parameters))
    return size


def request_bytes(request: Request) -> int:
    return prefix_bytes(request) + sum(map(message_bytes, request.messages))
