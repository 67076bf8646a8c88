"""What real Chat Completions servers send."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opc_site.llm.messages import Draft
from opc_site.llm.thinking import ThinkFilter
from tests.llm.calling import ask, chunk
from tests.support.model_formats import frame
from tests.support.model_server import raw, say

STOP = chunk("stop")


def piece(arguments, name=None, **fields):
    return chunk(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


TWO = [("a", {"x": 1}), ("a", {"x": 2})]
CALL_STREAMS = {
    "no index": ([piece('{"x"', "a", id="1"), piece(":1}"), piece('{"x":', "a", id="2"), piece("2}")], TWO),
    "no id": ([piece('{"x":1}', "a", index=0), piece('{"x":2}', "a", index=1)], TWO),
    "neither": ([piece("", "a"), piece('{"x":1}'), piece("", "a"), piece('{"x":2}')], TWO),
    "one index for all": (
        [piece('{"x":1}', "a", index=0, id="1"), piece('{"x":2}', "a", index=0, id="2")],
        TWO,
    ),
    "interleaved": (
        [
            piece('{"x"', "a", index=0),
            piece('{"x"', "a", index=1),
            piece(":1}", index=0),
            piece(":2}", index=1),
        ],
        TWO,
    ),
    "objects": ([piece({"x": 1}, "a"), piece({"x": 2}, "a")], TWO),
    "name and id in every piece": (
        [piece(text, "a", index=0, id="1") for text in ("", '{"x":', '{"y":1}', "}", "")],
        [("a", {"x": {"y": 1}})],
    ),
    "a new id in every piece": (
        [piece('{"x"', "a", index=0, id="1"), piece(":1}", index=0, id="2")],
        [("a", {"x": 1})],
    ),
    "name comes late": ([piece("", index=0, id="1"), piece("{}", "a", index=0)], [("a", {})]),
    "empty arguments": ([piece("", "a", index=0), piece(None, "b", index=1)], [("a", {}), ("b", {})]),
}


@pytest.mark.parametrize(("frames", "expected"), CALL_STREAMS.values(), ids=CALL_STREAMS)
def test_calls_are_put_together(chat_model, server, frames, expected):
    server.script = lambda request: raw([*frames, STOP, "[DONE]"])
    made = ask(chat_model).message.calls
    assert [(call.name, json.loads(call.arguments)) for call in made] == expected
    assert len({call.id for call in made if call.id}) == len(expected)


WHOLE = 'data: {"choices":[{"delta":{"content":"巴黎😀"},"finish_reason":"stop"}]}\n\n'.encode()
TEXT_STREAMS = {
    "comments and empty choices": [b": hello\n\n", {"choices": []}, {"choices": None}, chunk(), WHOLE],
    "a character split across reads": [WHOLE[:40], WHOLE[40:47], WHOLE[47:]],
    "a surrogate pair split across chunks": [chunk(content="巴黎\ud83d"), chunk(content="\ude00"), STOP],
    "BOM, CRLF and no space": [b"\xef\xbb\xbf" + WHOLE.replace(b"\n", b"\r\n").replace(b"data: ", b"data:")],
    "no last line end": [WHOLE.strip()],
    "an event on several lines": [WHOLE.replace(b"[{", b"[\ndata: {")],
    "no finish reason": [chunk(content="巴黎😀"), "[DONE]"],
    "content in parts": [chunk(content=[{"type": "thinking"}, {"type": "text", "text": "巴黎😀"}]), STOP],
    "not streamed at all": [WHOLE.removeprefix(b"data: ").replace(b"delta", b"message")],
}


@pytest.mark.parametrize("frames", TEXT_STREAMS.values(), ids=TEXT_STREAMS)
def test_text_is_put_together(chat_model, server, frames):
    server.script = lambda request: raw(frames)
    assert ask(chat_model).message.text == "巴黎😀"


def test_whole_reply_survives_a_connection_that_drops_or_lingers(chat_model, server):
    server.script = lambda request: raw([WHOLE]).cut()
    assert ask(chat_model).message.text == "巴黎😀"
    server.script = lambda request: raw([WHOLE, frame("[DONE]")]).after(600)
    assert ask(chat_model).message.text == "巴黎😀"


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 50}, (10, 40, 0, False)),
        ({"prompt_tokens": 10, "completion_tokens": 2, "prompt_cache_hit_tokens": 8}, (10, 2, 8, False)),
        ({"prompt_tokens": 10, "completion_tokens": -5, "prompt_cache_hit_tokens": 99}, (10, 0, 10, False)),
        ({"prompt_tokens": 0, "completion_tokens": 0}, (21, 1, 0, True)),
        ({"prompt_tokens": 1e30, "completion_tokens": "many"}, (21, 1, 0, True)),
    ],
)
def test_usage_is_read_with_care(chat_model, server, usage, expected):
    server.script = lambda request: raw([WHOLE, {"choices": [], "usage": usage}])
    got = ask(chat_model).usage
    assert (got.input_tokens, got.output_tokens, got.cached_tokens, got.estimated) == expected


def test_thinking_is_in_neither_the_text_nor_the_draft(chat_model, server):
    server.script = lambda request: say('<think>\n{"summary": "Lyon"}\n</think>\n\nParis').chunks(99)
    draft = Draft()
    assert ask(chat_model, draft).message.text == "".join(draft.text) == "Paris"


def test_thinking_that_the_template_opened_is_dropped(chat_model, server):
    server.script = lambda request: say("Lyon, or?\n</think>\n\nParis")
    assert ask(chat_model).message.text == "Paris"


THOUGHTS = {
    "\n <think>a</think> b": "\nb",
    "<think>a</think><think>b</think>c": "c",
    "<think>never closed": "",
    "a\n<think>b</think>\nc": "a\nc",
    "Write <think> and </think> around it.": "Write <think> and </think> around it.",
    "```\n<think>a</think>\n```\n<think>b</think>c": "```\n<think>a</think>\n```\nc",
    "<thing>\n  <thi": "<thing>\n  <thi",
}


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(list(THOUGHTS)), st.lists(st.integers(0, 50)))
def test_thinking_is_found_wherever_the_chunks_break(text, breaks):
    edges, thinking = [0, *sorted(breaks), 99], ThinkFilter()
    shown = [thinking.feed(text[start:end]) for start, end in pairwise(edges)]
    assert "".join(shown) + thinking.close() == THOUGHTS[text]
