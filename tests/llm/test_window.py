import json
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from opc_site.llm.endpoints import Endpoint
from opc_site.llm.messages import Message, Request, ToolCall
from opc_site.llm.resolved import Model
from opc_site.llm.window import fit, input_bound, planned_tokens
from tests.llm.calling import FINDINGS, READ

GOAL = Message("user", "Find the capital.")


def model(window):
    return Model("a:b", "b", Endpoint("a", "compatible", "", "", "team", "a", 1), window, 4096, None)


def step(number, result, arguments=0):
    call = ToolCall(f"c{number}", "read_file", json.dumps({"path": "p" * arguments}))
    return [
        Message("assistant", calls=(call,)),
        Message("tool", f"{number}:" + "r" * result, call_id=call.id),
    ]


def assert_paired(messages):
    owed = []
    for message in messages:
        if message.role == "tool":
            assert message.call_id == owed.pop(0)
        else:
            assert not owed
            owed = [call.id for call in message.calls]
    assert not owed


def test_request_that_fits_is_returned_itself():
    request = Request("System.", [GOAL, *step(1, 100)], max_output=500)
    assert fit(request, model(8192)) is request
    assert fit(replace(request, max_output=0), model(100_000)).max_output == 4096


def test_one_result_is_at_most_50_kb():
    result = fit(Request("", [GOAL, *step(1, 500_000)]), model(1_000_000)).messages[-1].text
    assert len(result.encode()) <= 50_000 and "bytes left out" in result


def test_results_are_put_after_their_calls_and_strays_are_dropped():
    made, result = step(1, 5)
    stray = Message("tool", "stray", call_id="nobody")
    assert fit(Request("", [GOAL, made, GOAL, result, stray]), model(8192)).messages == [
        GOAL,
        made,
        result,
        GOAL,
    ]


def test_old_results_are_shortened_before_anything_is_dropped():
    messages = [GOAL, *(message for number in range(10) for message in step(number, 3000))]
    sent = fit(Request("", messages), model(8192)).messages
    assert len(sent) == len(messages) and sent[0] == GOAL and sent[-4:] == messages[-4:]
    assert "bytes left out" in sent[2].text


def test_long_turn_keeps_its_prompt_and_mostly_its_prefix():
    messages, before, same_start = [GOAL], [], 0
    for number in range(300):
        messages += step(number, 1000, arguments=300)
        sent = list(fit(Request("System.", messages, [READ]), model(32_000)).messages)
        assert sent[0] == GOAL and sent[-2:] == messages[-2:]
        same_start += sent[: len(before)] == before
        before = sent
    assert "earlier messages were left out" in sent[1].text
    assert same_start > 0.85 * 300


def test_oversize_prompt_keeps_its_start_and_its_end():
    (sent,) = fit(Request("", [Message("user", "Start " + "界" * 500_000 + " end?")]), model(4096)).messages
    assert sent.text.startswith("Start") and sent.text.endswith("end?") and "bytes left out" in sent.text
    assert len(sent.text.encode()) > 8000


def test_input_bound_covers_a_tokenizer_of_single_bytes():
    request = Request("界" * 100, [Message("user", "😀" * 100), *step(1, 1000)], [READ], [FINDINGS])
    schemas = len(json.dumps([READ.parameters, FINDINGS.parameters]))
    assert input_bound(request) > 300 + 400 + 1000 + schemas


SIZES = st.sampled_from([0, 10, 500, 4000, 90_000])
PARTS = st.lists(
    st.tuples(st.sampled_from(["user", "assistant", "step", "unanswered"]), SIZES, SIZES), max_size=40
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(PARTS, SIZES, st.sampled_from([1024, 4096, 32_000]))
def test_any_history_fits_stays_paired_and_keeps_the_last_prompt(parts, system, window):
    messages, last_prompt = [GOAL], GOAL.text
    for number, (kind, size, other) in enumerate(parts):
        if kind in ("step", "unanswered"):
            messages += step(number, size, other)[: 2 if kind == "step" else 1]
        else:
            messages.append(Message(kind, f"<{number}>" + "é" * size))
            last_prompt = f"<{number}>" if kind == "user" else last_prompt
    sent = fit(Request("s" * system, messages, [READ]), model(window))
    assert planned_tokens(sent) + sent.max_output <= window and sent.max_output >= window // 16
    assert_paired(sent.messages)
    assert sent.messages[0].role == "user"
    assert any(message.text.startswith(last_prompt) for message in sent.messages)
