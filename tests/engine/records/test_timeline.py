import threading
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db.models import F

from opc_site.engine.models import Turn
from opc_site.engine.steering import respond
from opc_site.llm.services import create_price
from tests.engine.records.visiting import in_turn, url
from tests.support.model_server import call, default_script
from tests.support.runs import ask, hire, pending, wait_for
from tests.support.waiting import eventually


def test_cost_and_tokens_are_shown_by_turn_and_by_agent(
    worker, model_server, team, roundtable, viewer_client
):
    create_price(team=team, model="openai:a", input_usd=Decimal(1000), output_usd=Decimal(2000))
    model_server.script = lambda request: default_script(request).usage(100, 10)
    session = roundtable("a", "b", budget_usd=1000)
    first, second = (wait_for(ask(session), "completed") for _ in range(2))

    page = viewer_client.get(url("run-timeline", first))
    spent = {
        agent.slug: (spend.calls, spend.tokens, spend.cost_usd) for agent, spend in page.context["agents"]
    }
    assert spent == {"a": (2, 220, Decimal("0.24")), "b": (2, 220, None), "chair": (2, 220, None)}
    lanes = page.context["lanes"]
    assert [lane.turn.kind for lane in lanes] == [
        "dispatch",
        *["seat"] * 2,
        *["cross_review"] * 2,
        "synthesis",
    ]
    assert lanes[0].bars["model"][0].x < lanes[1].bars["model"][0].x < lanes[-1].bars["model"][0].x
    assert page.text.count('<rect class="model"') == 6
    assert "$0.12" in page.text
    assert "unknown" in page.text
    assert url("run-timeline", second) in page.text


def test_a_night_spent_waiting_for_approval_is_left_off_the_axis(
    worker, model_server, team, roundtable, viewer_client
):
    hire(team, "chair", tools=["write_file"])
    model_server.script = in_turn(call("write_file", path="a", content="b"))
    run = ask(roundtable(write_policy="confirm_all"))
    respond(checkpoint=pending(run, "approval"), by=None, decision="approve")
    wait_for(run, "completed")
    night = timedelta(hours=9)
    for rows in (run.turns, run.actions):
        rows.update(created_at=F("created_at") - night)
    run.calls.filter(seq__lt=run.actions.get().seq).update(finished_at=F("finished_at") - night)

    page = viewer_client.get(url("run-timeline", run))
    assert page.context["left_out"] == pytest.approx(night.total_seconds(), abs=60)
    [cut], [lane] = page.context["cuts"], page.context["lanes"]
    assert lane.bars["model"][0].x < cut <= lane.bars["tool"][0].x


def test_a_call_in_flight_is_drawn(worker, model_server, session, viewer_client):
    model_server.script = lambda request: default_script(request).after(threading.Event())
    run = ask(session)
    eventually(lambda: model_server.requests)
    page = viewer_client.get(url("run-timeline", run)).text
    assert '<rect class="model"' in page
    assert 'hx-trigger="every' in page


def test_thousands_of_turns_are_paged(session, viewer_client, django_assert_max_num_queries):
    run = ask(session)
    first = run.turns.get()
    alike = {"run": run, "thread": first.thread, "agent": first.agent, "kind": first.kind}
    done = {"status": "completed", "finished_at": first.created_at}
    *_, last = Turn.objects.bulk_create(Turn(**alike, **done, seq=100 + each) for each in range(2000))
    with django_assert_max_num_queries(22):
        assert len(viewer_client.get(url("run-timeline", run)).context["lanes"]) == 50
    assert url("turn", last) in viewer_client.get(url("run-timeline", run), {"page": 41}).text
    assert f"{url('run-timeline', run)}?page=41" in viewer_client.get(url("turn", last)).text
