"""A company on the real 135M model, served by llama.cpp. What it says is not judged."""

import os

import pytest

from company.calls import DelegateWork
from company.turns import IntakeTurn
from opc_site.engine.sessions import create_session
from opc_site.engine.steering import respond
from opc_site.llm.embedded import embedded_installed, stop_unused
from opc_site.llm.messages import ModelError
from tests.company.staging import DEEP, audit
from tests.llm.calling import opened
from tests.support.needs import need
from tests.support.runs import ask, hire, pending
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(600)
MODEL = os.environ.get("OPC_TEST_MODEL", "local:HuggingFaceTB/SmolLM2-135M-Instruct")
GOAL = "Write a short welcome note for a new colleague."


@pytest.fixture
def real(firm, team, settings):
    need(embedded_installed(), "The `local` extra is not installed")
    settings.OPC_MODEL = MODEL
    try:
        opened(team)
    except ModelError as error:
        need(False, str(error))
    for slug in DEEP:
        hire(team, slug, model=MODEL, tools=["read_file", "write_file"])
    yield firm
    firm.worker.stop()
    stop_unused()


def delivered(run):
    def settled():
        run.refresh_from_db()
        return run.status not in ("queued", "running")

    eventually(settled, timeout=500, what="the run to come to rest")
    audit(run)
    assert (run.status, run.error, run.partial_failure) == ("waiting", "", False)
    assert pending(run, "delivery_feedback") and run.answer.strip()
    assert set(run.turns.values_list("status", "model")) == {("completed", MODEL)}


def test_company_reaches_its_delivery_and_revises_it(real):
    delivered(run := real.play(roles=DEEP, goal=GOAL, max_reworks=1))
    real.say("Make it warmer.")
    delivered(run)
    assert real.item("delivery").revision == 2


def test_model_that_does_delegate_gets_through_work_and_review(real, monkeypatch):
    """Left to choose, it usually answers by itself."""
    monkeypatch.setattr(IntakeTurn, "tiny_results", lambda self, turn: [DelegateWork])
    delivered(run := real.play(roles={"boss": None, "writer": "boss"}, goal=GOAL, max_reworks=1))
    assert set(run.work_items.filter(kind="work").values_list("phase", flat=True)) == {"approved"}
    assert run.review_cards.exists() and not run.review_cards.filter(outcome__contains="parse")


def test_recruiter_drafts_a_company_that_delivers(real, team):
    run = ask(create_session(team=team, by=None, mode="company", settings={}), GOAL)
    asked = eventually(run.checkpoints.first, timeout=300, what="the proposal")
    assert asked.kind == "staffing" and "made no draft" not in asked.prompt
    respond(checkpoint=asked, by=None, decision="approve")
    delivered(run)
