"""Follow-ups, attachments, and text sent while a run is live."""

import threading

import pytest

from opc_site.engine.controls import resume_run, retry_run, stop_run
from opc_site.engine.files import upload_file
from tests.engine.scripting import (
    NEVER,
    alone,
    asked,
    everyone,
    found,
    nth_request,
    plan,
    play,
    rests,
    results_in,
)
from tests.support.model_server import call, fail, say
from tests.support.runs import ask, hire

pytestmark = pytest.mark.usefixtures("worker")


def test_a_follow_up_sees_what_came_before_on_the_same_threads(roundtable, model_server):
    play(
        model_server,
        chair=[plan("single", "a"), say("Open in Lima."), plan("parallel", "a", "b")],
        a=[found("Lima is cheap.")],
    )
    session = roundtable("a", "b", cross_review=False)
    first = rests(ask(session, "Where to open?"))
    second = rests(ask(session, "And when?"))

    assert (first.number, second.number, session.threads.count()) == (1, 2, 3)
    before, after = asked(model_server, "a")
    assert after.messages[: len(before.messages)] == before.messages
    for request in (after, asked(model_server, "b")[0], asked(model_server, "chair")[2]):
        assert all(text in request.text for text in ("Where to open?", "Open in Lima.", "And when?"))
    assert "Lima is cheap." not in asked(model_server, "b")[0].text


def test_an_attachment_is_named_to_the_agents_and_can_be_read(roundtable, team, model_server):
    hire(team, "a", tools=["read_file"])
    session = roundtable("a")
    upload_file(session=session, name="sales.csv", chunks=[b"city,sales\nLima,42\n"], by=None)
    play(model_server, a=[call("read_file", path="sales.csv")])
    rests(ask(session))
    assert "sales.csv" in asked(model_server, "chair")[0].last
    assert "sales.csv" in asked(model_server, "a")[0].last
    assert "Lima,42" in results_in(asked(model_server, "a")[1])[0]


def test_text_sent_during_a_run_reaches_each_later_turn_once(roundtable, model_server):
    play(model_server, chair=[plan("parallel", "a", "b").after(go := threading.Event())])
    run = ask(roundtable("a", "b"))
    nth_request(model_server, "chair")
    assert ask(run.session, "Mind the budget.") == run
    go.set()
    rests(run)
    assert [request.text.count("Mind the budget.") for request in model_server.requests] == [0, 1, 1, 1, 1, 1]
    assert run.session.runs.count() == 1


def test_text_reaches_a_turn_between_two_of_its_calls(roundtable, team, model_server):
    play(model_server, solo=[call("list_files").after(go := threading.Event())])
    run = alone(roundtable, team, "list_files")
    nth_request(model_server, "solo")
    ask(run.session, "Only the PDFs.")
    go.set()
    rests(run)
    second = asked(model_server, "solo")[1]
    assert [message["role"] for message in second.messages] == ["user", "assistant", "tool", "user"]
    assert "Only the PDFs." in second.last


def test_text_that_no_turn_could_hear_becomes_a_follow_up(roundtable, team, model_server):
    play(model_server, solo=[say("First answer.").after(go := threading.Event())])
    run = alone(roundtable, team)
    nth_request(model_server, "solo")
    ask(run.session, "One more thing.")
    ask(run.session, "And another.")
    go.set()
    assert rests(run).answer == "First answer."
    assert rests(run.session.runs.get(number=2)).goal == "One more thing.\n\nAnd another."


@pytest.mark.parametrize("by_retry", [True, False])
def test_text_outlives_a_run_that_fails(roundtable, team, model_server, by_retry):
    play(model_server, solo=[fail(401).after(go := threading.Event())])
    run = alone(roundtable, team)
    nth_request(model_server, "solo")
    ask(run.session, "In French.")
    go.set()
    rests(run, "failed")
    rests(retry_run(run=run, by=None) if by_retry else ask(run.session, "Try again."))
    assert "In French." in asked(model_server, "solo")[1].last


def test_text_heard_only_by_seats_that_failed_reaches_the_next_run(roundtable, model_server):
    answer = call("dispatch", mode="manager_only", answer="Oui.")
    play(model_server, chair=[plan("single", "a").after(go := threading.Event()), answer], a=[fail(401)])
    run = ask(roundtable("a"))
    nth_request(model_server, "chair")
    ask(run.session, "In French.")
    go.set()
    rests(run, "failed")
    rests(ask(run.session, "Answer it yourself."))
    assert "In French." in asked(model_server, "chair")[1].last


def test_text_sent_after_a_stop_goes_to_the_turn_that_was_stopped(roundtable, team, model_server):
    play(model_server, solo=[say("Wrong track.").after(NEVER)])
    run = alone(roundtable, team)
    nth_request(model_server, "solo")
    rests(stop_run(run=run, by=None), "stopped")
    assert ask(run.session, "Do it differently.") == run
    rests(run)
    assert "Do it differently." in asked(model_server, "solo")[1].last
    assert run.session.runs.count() == 1


def test_text_sent_before_a_stop_is_heard_after_the_resume(roundtable, model_server):
    play(model_server, a=[found("Slow.").after(NEVER)])
    run = everyone(roundtable, "a")
    nth_request(model_server, "a")
    ask(run.session, "Be brief.")
    rests(stop_run(run=run, by=None), "stopped")
    rests(resume_run(run=run, by=None))
    assert "Be brief." in asked(model_server, "a")[1].last
