"""What the model says in each workload, as the frames of a Chat Completions stream."""

from functools import cache

import orjson

from tests.benchmarks.workloads import ANSWER, FILES, FINDING, MODEL, SEATS

CHUNKS = 50
PATHS = list(FILES)
BOARD_CALLS = ("submit_verdict", "submit_work", "submit_delivery")
ARGUMENTS = {
    "dispatch": {
        "mode": "parallel",
        "reason": "Each seat sees another side of it.",
        "assignments": [{"agent": seat, "goal": "Give your view of the second office."} for seat in SEATS],
    },
    "submit_findings": {"summary": FINDING},
    "submit_work": {"summary": FINDING},
    "submit_verdict": {"verdict": "approved", "summary": "The report meets every criterion of the item."},
    "submit_delivery": {"summary": ANSWER},
}


def choose(workload, request, number):
    """The kind of reply to the numberth request, from 0. Raises ValueError if the engine skipped a step."""
    offered = [tool["function"]["name"] for tool in request.get("tools", ())]
    messages = request["messages"]
    if workload.shape == "loop":
        results = [message["content"] for message in messages if message["role"] == "tool"]
        if len(results) != number or (results and results[-1] != FILES[_path(number - 1)]):
            raise ValueError(f"call {number + 1} lacks the text of the files that were read")
        return "read_file" if number < workload.size - 1 else "text"
    if workload.shape == "board":
        kinds = BOARD_CALLS if number else ["delegate_work"]
        return next((kind for kind in kinds if kind in offered), "text")
    if kind := next((kind for kind in ("dispatch", "submit_findings") if kind in offered), None):
        return kind
    if sum(str(message["content"]).count(FINDING) for message in messages) != len(SEATS):
        raise ValueError("a synthesis was not given every seat's findings")
    return "text"


def frames(workload, kind, number, request_bytes):
    """CHUNKS frames of content, and the ending: the reason, the usage and [DONE]."""
    if kind == "text":
        content, reason = _text(), "stop"
    else:
        first, rest = _call(kind, _path(number) if kind == "read_file" else workload.size)
        content, reason = [first.replace(b"CALL_ID", b"call_%d" % number), *rest], "tool_calls"
    tokens = request_bytes // 4
    usage = {"prompt_tokens": tokens, "completion_tokens": CHUNKS, "total_tokens": tokens + CHUNKS}
    return content, _delta({}, reason) + _frame(choices=[], usage=usage) + b"data: [DONE]\n\n"


def _path(number):
    """The files take turns, since an engine may stop an agent that repeats one call."""
    return PATHS[number % len(PATHS)]


@cache
def _text():
    first, *rest = _pieces(ANSWER)
    return [_delta({"role": "assistant", "content": first}), *(_delta({"content": each}) for each in rest)]


@cache
def _call(kind, path_or_size):
    if kind == "read_file":
        arguments = {"path": path_or_size}
    elif kind == "delegate_work":
        arguments = {"items": [_item(number) for number in range(path_or_size)]}
    else:
        arguments = ARGUMENTS[kind]
    # Spaces, which JSON allows, give even the shortest arguments a character for each chunk.
    first, *rest = _pieces(orjson.dumps(arguments).decode()[:-1].ljust(CHUNKS) + "}")
    opening = {
        "index": 0,
        "id": "CALL_ID",
        "type": "function",
        "function": {"name": kind, "arguments": first},
    }
    return (
        _delta({"role": "assistant", "tool_calls": [opening]}),
        [_delta({"tool_calls": [{"index": 0, "function": {"arguments": each}}]}) for each in rest],
    )


def _item(number):
    role = SEATS[number % len(SEATS)]
    return {"key": f"city-{number}", "role": role, "title": f"City {number}", "brief": "Assess this city."}


def _pieces(text):
    return [text[len(text) * n // CHUNKS : len(text) * (n + 1) // CHUNKS] for n in range(CHUNKS)]


def _delta(delta, reason=None):
    return _frame(choices=[{"index": 0, "delta": delta, "finish_reason": reason}])


def _frame(**fields):
    chunk = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": MODEL, **fields}
    return b"data: " + orjson.dumps(chunk) + b"\n\n"
