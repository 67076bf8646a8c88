"""What a tiny model is offered. It would delegate and ask for ever, and give every item one key."""

import json
from dataclasses import replace

from opc_site.llm.catalog import Catalog
from tests.company.staging import DEEP
from tests.support.model_server import say
from tests.support.runs import ask

CIRCLE = DEEP | {"coder": {"reports_to": "lead", "may_delegate_to": ["lead"]}}
REPORTS = {"boss": "lead", "lead": "coder", "coder": "lead"}


def eager(request):
    """Delegates whenever its schema lets it."""
    schema = json.dumps(request.body["response_format"])
    assert "ask_user" not in schema and '"key"' not in schema
    if "delegate_work" in schema:
        item = {"title": "Same", "role": REPORTS[request.model], "brief": "Same."}
        return say(json.dumps({"name": "delegate_work", "arguments": {"items": [item]}}))
    return say(json.dumps({"summary": "Fine.", "verdict": "approve"}))


def test_tiny_model_that_always_delegates_still_delivers(firm, monkeypatch):
    open_model = Catalog.open

    async def open_tiny(*arguments):
        model = await open_model(*arguments)
        return replace(model, tiny=True, endpoint=replace(model.endpoint, schema_mode=True))

    monkeypatch.setattr(Catalog, "open", open_tiny)
    firm.server.script = eager
    firm.run = ask(firm.company(CIRCLE))
    firm.delivered()
    roles = firm.run.work_items.filter(kind="work").order_by("depth").values_list("role", flat=True)
    assert list(roles) == ["lead", "coder", "lead"]
