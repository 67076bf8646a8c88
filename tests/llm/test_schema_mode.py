import json

import pytest

from opc_site.llm.messages import Message, ToolCall, ToolSpec
from tests.llm.calling import FINDINGS, QUESTION, READ, after, ask
from tests.support.model_server import say

READING = '{"name": "read_file", "arguments": {"path": "a"}}'


@pytest.fixture
def model(open_kind):
    return open_kind("compatible", schema_mode=True)


def schema_of(request):
    return request.body["response_format"]["json_schema"]["schema"]


def names_in(request):
    return [option["properties"]["name"]["const"] for option in schema_of(request)["anyOf"]]


def test_lone_result_is_constrained_with_its_bounds_and_returned_as_a_call(model, server):
    server.script = lambda request: say('{"summary": "Paris"}')
    message = ask(model, results=[FINDINGS]).message
    assert (message.text, message.calls[0].name) == ("", "submit_findings")
    assert json.loads(message.calls[0].arguments) == {"summary": "Paris"}
    request = server.requests[0]
    assert not request.tools and schema_of(request)["properties"] == FINDINGS.parameters["properties"]
    assert '{"summary": string, "findings"?: [string]}' in request.system


def test_tools_stay_usable_and_the_history_is_a_plain_chat(model, server):
    server.script = lambda request: say(READING)
    reply = ask(model, tools=[READ], results=[FINDINGS])
    ask(model, tools=[READ], results=[FINDINGS], messages=[*after(reply, "Paris"), Message("user", "Go on.")])
    first, second = server.requests
    assert names_in(first) == ["read_file", "submit_findings"] and first.system == second.system
    assert second.messages[1:] == [
        {"role": "assistant", "content": READING},
        {"role": "user", "content": "Result of read_file:\nParis\n\nGo on."},
    ]


def test_model_that_repeats_a_call_is_left_only_its_result(model, server):
    same = [Message("assistant", calls=(ToolCall(str(n), "read_file", "{}"),)) for n in range(3)]
    ask(model, tools=[READ], results=[FINDINGS], messages=[*QUESTION.messages, *same])
    assert names_in(server.requests[0]) == ["submit_findings"]


def test_turn_without_results_ends_in_plain_text(model, server):
    assert ask(model).message.text == "Scripted answer." and "response_format" not in server.requests[0].body
    server.script = lambda request: say('{"name": "answer", "arguments": {"answer": "Paris"}}')
    assert ask(model, tools=[READ]).message == Message("assistant", "Paris")


def test_broken_or_cut_off_json_is_not_a_call(model, server):
    for reply in (say('{"summary": "Par'), say('{"summary": "Paris"}').length()):
        server.script = lambda request, reply=reply: reply
        assert not ask(model, results=[FINDINGS]).message.calls


def test_nested_schema_has_no_references_left(model, server):
    node = {"type": "object", "properties": {"pattern": {"type": "string"}, "next": {"$ref": "#/$defs/Node"}}}
    tree = ToolSpec("tree", "", {"$defs": {"Node": node}, "properties": {"root": {"$ref": "#/$defs/Node"}}})
    ask(model, tools=[tree], results=[FINDINGS])
    text = json.dumps(schema_of(server.requests[0]))
    assert "$" not in text and '"pattern"' in text
