"""Forks of runs with plans, lessons and tools that reach outside."""

import pytest

from company.learning.records import record_of
from opc_site.errors import Conflict
from opc_site.tools.models import McpServer
from roundtable.plans.replanning import replan
from tests.engine.rewind.forking import fork, turn_of
from tests.engine.scripting import alone, column, decide, play, rests
from tests.roundtable.plans.conftest import served, start, wiki  # noqa: F401
from tests.roundtable.plans.provider import mutation, plan
from tests.roundtable.plans.scripting import settles
from tests.support.model_server import call, say
from tests.support.runs import hire, pending, wait_for
from tests.support.waiting import eventually


def test_a_plans_tasks_are_not_run_again(start, wiki):  # noqa: F811
    run = start(plan(mutation("a"), mutation("b", "a")), auto_approve_plans=True)
    done = settles(run)
    replan(run=run, by=None)
    settles(run)

    reported = fork(turn_of(run, "task"), instruction="In one line.")
    assert (settles(reported.run), reported.turn.kind, reported.run.calls.count()) == (done, "plan_report", 1)
    assert reported.run.plans.get().revision == 1
    assert set(settles(fork(turn_of(run, "dispatch")).run, "waiting").values()) == {"awaiting_approval"}
    assert wiki.executed == {"a": 1, "b": 1}


def test_a_call_that_the_original_sent_out_asks_even_where_nothing_does(
    worker, roundtable, team, model_server, sample_url, settings
):
    settings.OPC_ALLOW_HOSTS = ["127.0.0.1"]
    McpServer.objects.create(team=team, slug="sample", url=sample_url)
    same, other = (call("sample__echo", text=text) for text in ("Same.", "Other."))
    play(model_server, solo=[same, say("Sent."), other, same])
    run = rests(alone(roundtable, team, "sample__*", write_policy="auto"))

    again = rests(fork(run.turns.get()).run, "waiting")
    assert column(again.actions, "status") == ["executed", "awaiting_approval"]
    assert "this same call already" in pending(again, "approval").prompt
    decide(again, "approval", "approve")
    assert column(rests(again).actions, "status") == ["executed", "executed"]


def test_what_was_judged_before_the_point_is_in_no_record_or_lesson_twice(firm, team):
    run = firm.play("a", script={"review a": [call("submit_verdict", verdict="reject", issues=["Thin."])]})
    firm.delivered()
    firm.decide("delivery_feedback", "revise", "Longer.")
    firm.delivered()
    firm.decide("delivery_feedback", "accept")
    distilled = eventually(run.turns.filter(kind="distil").exclude(finished_at=None).first)
    with pytest.raises(Conflict, match="no part in it"):
        fork(distilled)
    before = record_of(hire(team, "writer"))

    firm.run = fork(run.turns.filter(kind="deliver").latest("seq")).run
    firm.decide("delivery_feedback", "accept")
    assert not wait_for(firm.run, "completed").turns.filter(kind="distil")
    before.deliveries_accepted += 1
    assert record_of(hire(team, "writer")) == before
