"""Schema mode on the real 135M model, served by llama.cpp."""

import json

import pytest

from opc_site.llm.embedded import embedded_installed, stop_unused
from opc_site.llm.messages import ModelError, ToolSpec
from tests.llm.calling import FINDINGS, READ, ask, opened
from tests.support.needs import need

SEAT = {"type": "string", "enum": ["analyst", "skeptic"]}
CHOOSE = ToolSpec("choose", "Choose who answers.", {"properties": {"agent": SEAT}, "required": ["agent"]})


@pytest.fixture
def model(team, settings):
    need(embedded_installed(), "The `local` extra is not installed")
    settings.OPC_MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    try:
        model = opened(team)
    except ModelError as error:
        need(False, str(error))
    yield model
    stop_unused()


def test_tiny_model_answers_in_text_keeps_to_an_enum_and_ends_its_turn(model):
    reply = ask(model, tools=[READ], max_output=24)
    assert "Paris" in reply.message.text and not reply.message.calls
    assert reply.usage.cost_usd == 0 and not reply.usage.estimated

    (chosen,) = ask(model, results=[CHOOSE]).message.calls
    assert json.loads(chosen.arguments)["agent"] in SEAT["enum"]

    (result,) = ask(model, tools=[READ], results=[FINDINGS]).message.calls
    assert result.name == "submit_findings" and json.loads(result.arguments)["summary"]
