"""The preset roundtables on the real 135M model, served by llama.cpp. What it says is not judged."""

import pytest

from opc_site.engine.saved import saved_settings_of, session_from
from opc_site.llm.embedded import embedded_installed, stop_unused
from opc_site.llm.messages import ModelError
from roundtable.models import Contribution, CrossReview
from tests.llm.calling import opened
from tests.support.needs import need
from tests.support.runs import ask
from tests.support.waiting import eventually
from tests.support.worker import Worker

pytestmark = pytest.mark.timeout(300)
MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def preset(transactional_db, team, owner, settings):
    need(embedded_installed(), "The `local` extra is not installed")
    settings.OPC_MODEL = MODEL
    try:
        opened(team)
    except ModelError as error:
        need(False, str(error))
    with Worker():
        yield lambda slug: session_from(saved=saved_settings_of(team).get(slug=slug), by=owner.user)
    stop_unused()


def answered(session, question):
    run = ask(session, question)

    def settled():
        run.refresh_from_db()
        return not run.is_live or run.checkpoints.exists()

    eventually(settled, timeout=200, what="the run to end")
    assert (run.status, run.error, run.partial_failure) == ("completed", "", False)
    assert run.answer.strip() and not run.actions.exists()
    return run


def test_three_seats_answer_review_one_another_and_are_summed_up(preset, owner_client):
    run = answered(preset("second-opinion"), "Which city is the capital of France?")

    turns = list(run.turns.order_by("seq"))
    assert [turn.kind for turn in turns] == [*["seat"] * 3, *["cross_review"] * 3, "synthesis"]
    assert {(turn.status, turn.model) for turn in turns} == {("completed", MODEL)}
    assert turns[-1].agent.slug == "opc-moderator"
    seats = Contribution.objects.filter(run=run).exclude(summary="")
    assert [said.assignment.schema_status for said in seats] == ["valid"] * 3
    assert CrossReview.objects.filter(run=run, text="").count() == 3
    assert "only shows the machinery" in owner_client.get(f"/sessions/{run.session_id}/").text


def test_manager_of_nine_candidates_makes_a_usable_plan(preset):
    run = answered(preset("experts"), "Which city is the capital of France?")
    assert run.turns.filter(kind="dispatch").count() == 1
