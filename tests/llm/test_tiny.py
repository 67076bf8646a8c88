import json
from dataclasses import replace

import pytest

from opc_site.llm.messages import Message, ToolCall
from tests.llm.calling import FINDINGS, QUESTION, READ, ask
from tests.llm.test_schema_mode import schema_of
from tests.support.model_server import say


@pytest.fixture
def model(open_kind):
    return replace(open_kind("compatible", schema_mode=True), tiny=True)


def test_it_is_offered_no_tools_and_nothing_unbounded(model, server):
    ask(model, tools=[READ], results=[FINDINGS])
    assert "read_file" not in json.dumps(server.requests[0].body)
    fields = schema_of(server.requests[0])["properties"]
    assert (fields["summary"]["maxLength"], fields["findings"]["maxItems"]) == (400, 3)
    assert fields["findings"]["items"] == {"type": "string", "minLength": 1, "maxLength": 160}


def test_plain_text_at_the_length_limit_ends_with_its_last_whole_sentence(model, server):
    server.script = lambda request: say("Two steps:\n1. Go west.\n2. Then tur").length()
    reply = ask(model)
    assert (reply.message.text, reply.cut_off) == ("Two steps:\n1. Go west. […]", False)
    assert server.requests[0].body["max_tokens"] == 256
    assert ask(replace(model, tiny=False)).cut_off and ask(model, results=[FINDINGS]).cut_off


def test_result_loses_what_a_bound_broke_off_and_what_it_repeats(model, server):
    written = {"summary": "Go west. " + "x" * 391, "findings": ["a", "a", "word " * 31 + "broke"]}
    server.script = lambda request: say(json.dumps(written))
    (call,) = ask(model, results=[FINDINGS]).message.calls
    assert json.loads(call.arguments) == {"summary": "Go west.", "findings": ["a", "word " * 30 + "word…"]}


def test_earlier_calls_of_another_kind_leave_only_their_answers(model, server):
    def turn(prompt, name, arguments):
        call = Message("assistant", calls=(ToolCall(name, name, arguments),))
        return [Message("user", prompt), call, Message("tool", "Recorded.", call_id=name)]

    earlier = [*turn("One", "submit", '{"summary": "Yes"}'), *turn("Two", "dispatch", '{"mode": "single"}')]
    ask(model, messages=[*earlier, *QUESTION.messages])
    sent = [message["content"] for message in server.requests[0].messages]
    assert sent == ["One", "Yes", f"Two\n\n{QUESTION.messages[0].text}"]
