"""A call's shapes narrow it in schema mode, and nowhere else."""

from dataclasses import replace

from opc_site.engine.calls import EngineCall, Part, Shape
from tests.llm.calling import ask
from tests.llm.test_schema_mode import schema_of


class Issue(Part):
    role: str
    text: str = ""


class Verdict(EngineCall):
    tool = "judge"
    purpose = "Judge."
    shapes = (
        Shape("verdict summary?", verdict=["approve"]),
        Shape("issues issues.role verdict", verdict=["reject"]),
    )
    tiny_shapes = (Shape("summary verdict"),)

    verdict: str
    summary: str = ""
    issues: list[Issue] = []


SPEC = Verdict.spec({"role": ["writer"], "verdict": ["approve", "reject"]})


def test_schema_mode_allows_only_the_shapes(open_kind, server):
    ask(open_kind("compatible", schema_mode=True), results=[SPEC])
    approve, reject = schema_of(server.requests[0])["anyOf"]
    assert (list(approve["properties"]), approve["required"]) == (["verdict", "summary"], ["verdict"])
    assert approve["properties"]["verdict"]["enum"] == ["approve"]
    assert list(reject["properties"]) == reject["required"] == ["issues", "verdict"]
    issues = reject["properties"]["issues"]
    assert issues["minItems"] == 1 and list(issues["items"]["properties"]) == ["role"]
    assert issues["items"]["properties"]["role"]["enum"] == ["writer"]


def test_tiny_model_gets_its_own_shapes(open_kind, server):
    ask(replace(open_kind("compatible", schema_mode=True), tiny=True), results=[SPEC])
    assert list(schema_of(server.requests[0])["properties"]) == ["summary", "verdict"]


def test_tool_mode_gets_the_flat_schema(chat_model, server):
    ask(chat_model, results=[SPEC])
    schema = server.requests[0].body["tools"][0]["function"]["parameters"]
    assert (list(schema["properties"]), schema["required"]) == (["verdict", "summary", "issues"], ["verdict"])
    assert schema["properties"]["verdict"] == {"type": "string", "enum": ["approve", "reject"]}
    assert list(schema["properties"]["issues"]["items"]["properties"]) == ["role", "text"]
