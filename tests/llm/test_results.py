import json

import pytest

from opc_site.llm.messages import Draft, ToolSpec
from opc_site.llm.results import parse_arguments, result_from_text, visible_text
from tests.llm.calling import FINDINGS

RELEASE = ToolSpec("release_board", "", {"properties": {"reason": {}}, "required": ["reason"]})
DELEGATE = ToolSpec("delegate", "", {"properties": {"reason": {}, "items": {}}, "required": ["items"]})
RESULTS = [FINDINGS, DELEGATE, RELEASE]
PARIS = '{"summary": "Paris"}'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", {}),
        ('{"a": "line\nbreak"}', {"a": "line\nbreak"}),
        (r'{"\u0000": ["\ud800", "\ud83d\ude00"]}', {"\ufffd": ["\ufffd", "😀"]}),
        (json.dumps('{"a": 1}'), {"a": 1}),
    ],
)
def test_arguments_are_read_and_storable(text, expected):
    assert parse_arguments(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "[]",
        "null",
        '"a"',
        '{"a": ',
        '{"a": NaN}',
        '{"a": 1e999}',
        '{"a":' * 99 + "1" + "}" * 99,
        "[" * 200_000,
    ],
    ids=range(8),
)
def test_what_is_not_a_plain_object_is_not_arguments(text):
    assert parse_arguments(text) is None


@pytest.mark.parametrize(
    "text",
    [
        f" {PARIS}\n",
        f"```json\n{PARIS}\n```",
        f"Here it is:\r\n```JSON\r\n{PARIS}\r\n```\r\nDone.",
        f"Here it is: ```{PARIS}```",
        f'```json\n{{"port": 80}}\n```\nSo:\n```\n{PARIS}\n```',
        f'{{"name": "submit_findings", "arguments": {PARIS}}}',
        f'<tool_call>\n{{"name": "submit_findings", "parameters": {json.dumps(PARIS)}}}\n</tool_call>',
        f'{{"submit_findings": {PARIS}}}',
    ],
)
def test_json_text_counts_as_the_result_call(text):
    call = result_from_text(text, RESULTS)
    assert (call.name, json.loads(call.arguments)) == ("submit_findings", {"summary": "Paris"}) and call.id


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('{"reason": "a"}', "release_board"),
        ('{"reason": "a", "items": []}', "delegate"),
        ('{"findings": []}', "submit_findings"),
        ('```json\n{"summary": "Use\\n```json\\n{}\\n```"}\n```', "submit_findings"),
    ],
)
def test_result_is_told_by_its_fields(text, name):
    assert result_from_text(text, RESULTS).name == name


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "Paris.",
        f"I would not say {PARIS} here.",
        '{"summary": "Par',
        f'{{"items": [{PARIS}, ',
        f'```json\n{PARIS}\n```\nNo, rather:\n```json\n{{"summary": "Ly',
        f'```json\n{PARIS}\n```\nor\n```json\n{{"summary": "Lyon"}}\n```',
        '{"city": "Paris"}',
        f'{{"name": "write_file", "arguments": {PARIS}}}',
    ],
)
def test_prose_fragments_and_other_json_are_not_results(text):
    assert result_from_text(text, RESULTS) is None


@pytest.mark.parametrize("wrap", ["{}", "```json\n{}\n```", None])
def test_summary_only_ever_grows_as_it_streams(wrap):
    summary = 'A "b"\n\\ é 😀 end'
    whole = (wrap or "{}").format(json.dumps({"done": True, "summary": summary, "findings": ["x"]}))
    for size in range(len(whole) + 1):
        draft = Draft(text=[whole[:size]]) if wrap else Draft(call_name="a", call_arguments=[whole[:size]])
        assert summary.startswith(visible_text(draft))
    assert visible_text(draft) == summary


def test_plain_text_is_shown_as_it_is():
    assert visible_text(Draft(text=["{curly} ", "prose"], call_arguments=['{"path": "a'])) == "{curly} prose"
