"""Asking the owner, a colleague or a meeting."""

import threading

from company.editing import edit_item
from opc_site.engine.controls import stop_run
from opc_site.engine.sessions import delete_session
from opc_site.engine.steering import cancel_checkpoint
from roundtable.models import Roundtable
from tests.company.staging import NEVER
from tests.support.company import piece
from tests.support.model_server import call, calls, fail, say
from tests.support.runs import pending
from tests.support.waiting import eventually

ASK = call("ask_user", question="Which colour?")
MEET = call("call_meeting", roles=["writer", "coder"], topic="Tabs or spaces?")


def colleague(role):
    return call("ask_colleague", role=role, question="Which port?")


def test_question_for_the_owner_waits_at_a_checkpoint_while_other_work_goes_on(firm):
    firm.play("a", "b", script={"a": [ASK]})
    firm.rests()
    assert (firm.item("a").phase, firm.item("b").phase) == ("awaiting_human", "approved")
    cancel_checkpoint(checkpoint=pending(firm.run, "question"))
    assert "Which colour?" in pending(firm.run, "question").prompt
    firm.decide("question", text="Blue.")
    firm.delivered()
    assert firm.request("a", 2).last == "Blue."


def test_colleagues_who_ask_each_other_do_not_deadlock(firm):
    go = threading.Event()
    script = {"a": [colleague("coder")], "b": [colleague("writer")], "colleague": [say("8080").after(go)] * 2}
    firm.play("a", piece("b", "coder"), script=script)
    assert not firm.request("colleague", 2).tools
    assert firm.item("a").phase == firm.item("b").phase == "waiting_for_peer"
    go.set()
    firm.delivered()
    assert firm.request("a", 2).last == firm.request("b", 2).last == "8080"


def test_asker_goes_on_when_its_colleague_is_too_slow_or_fails(firm, monkeypatch):
    monkeypatch.setattr("company.questions.COLLEAGUE_SECONDS", 0.2)
    firm.play("a", script={"a": [colleague("coder")], "colleague": [say("Late").after(NEVER)]})
    assert "did not finish within" in firm.request("a", 2).last
    firm.delivered()
    monkeypatch.setattr("company.questions.COLLEAGUE_SECONDS", 60)
    firm.left.update(delivery=[colleague("coder"), colleague("boss")], colleague=[fail(400)])
    firm.say("Ask around.")
    firm.delivered()
    assert "No answer came" in firm.request("delivery", 3).last
    assert "unknown role" in firm.request("delivery", 4).last


def test_item_that_asked_two_things_waits_until_both_are_answered(firm):
    firm.play("a", script={"a": [calls(ASK, colleague("coder"))]})
    firm.rests()
    assert firm.item("a").phase == "awaiting_human"
    firm.say("Blue.")
    firm.delivered()
    assert [each["content"] for each in firm.request("a", 2).messages[-2:]] == ["Blue.", "Scripted answer."]


def test_answer_is_kept_when_the_turn_that_asked_is_overtaken(firm, owner):
    firm.play("a", script={"a": [ASK]})
    stop_run(run=firm.rests(), by=None)
    firm.say("Blue.")
    edit_item(item=firm.item("a"), changes={"title": "New"}, by=owner.user)
    firm.decide("suspended", "resume")
    assert "The answer: Blue." in firm.request("a", 2).last


def test_delivery_knows_what_the_owner_told_the_intake(firm):
    firm.play("a", script={"intake": [ASK]})
    firm.decide("question", text="Blue.")
    assert "Which colour?\nThe answer: Blue." in firm.request("delivery").last


def test_meeting_is_a_roundtable_of_the_reports_inside_the_run_and_goes_with_the_session(firm):
    firm.play("a", script={"intake": [MEET], "meeting": [None] * 4 + [say("Spaces.")]})
    firm.delivered()
    assert firm.request("intake", 2).last == "Spaces." and "waiting_for_peer" in firm.history("intake")
    assert sorted(request.model for request in firm.requests("meeting")[:2]) == ["coder", "writer"]
    assert firm.session.runs.get().discussions.count() == 1
    assert "call_meeting" not in firm.request("a").tools
    delete_session(session=firm.session)
    assert not Roundtable.objects.exists()


def test_meeting_that_fails_says_so_and_one_that_is_overtaken_ends(firm):
    slow = say("Slow").after(NEVER)
    firm.play(script={"intake": [MEET, MEET], "meeting": [fail(400), fail(400), slow, slow]})
    assert "The meeting failed." in firm.request("intake", 2).last
    seat = firm.request("meeting", 4)
    firm.say("Never mind.")
    firm.delivered()
    eventually(lambda: seat.aborted)
    assert not firm.run.turns.filter(finished_at=None)
