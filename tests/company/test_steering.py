"""Stop, resume, and directives."""

import threading

import pytest

from company.editing import set_phase
from company.mode import CompanyMode
from opc_site.engine.controls import resume_run, retry_run, stop_run
from opc_site.engine.steering import respond, send_message
from tests.company.staging import APPROVE, DEEP, NEVER, RELEASE, delegate, needs, submit
from tests.support.company import piece
from tests.support.model_server import call, calls, fail, say
from tests.support.runs import hire, pending
from tests.support.waiting import eventually

SLOW = submit().after(NEVER)


def stop(firm):
    stop_run(run=firm.run, by=None)
    return pending(firm.rests("stopped"), "suspended")


def modify(key, reason="A new plan.", **changes):
    return call("modify_work_item", key=key, reason=reason, **changes)


def others_are_held(firm, besides):
    turns = firm.run.turns.filter(finished_at=None).exclude(kind=besides)
    return eventually(lambda: set(turns.values_list("status", flat=True)) == {"held"})


def test_stop_keeps_the_phases_and_resume_goes_on_with_the_history(firm, team):
    hire(team, "writer", tools=["list_files"])
    script = {
        "a": [calls(say("Looking around."), call("list_files")), SLOW],
        "review b": [APPROVE.after(NEVER)],
    }
    firm.play("a", "b", needs("c", "a"), script=script)
    in_flight, before = [firm.request("a", 2), firm.request("review b")], firm.phases()
    checkpoint = stop(firm)
    assert stop(firm) == checkpoint and firm.phases() == before
    eventually(lambda: all(request.aborted for request in in_flight))
    assert set(firm.run.turns.filter(finished_at=None).values_list("status", "shift")) == {("held", "")}
    items, a = {each["key"]: each for each in checkpoint.details["items"]}, firm.item("a")
    assert set(items) == {"a", "b", "c", "delivery"}
    assert [items["a"][name] for name in ("progress", "thread", "turn")] == [
        "Looking around.",
        a.thread_id,
        a.turn_id,
    ]

    resume_run(run=firm.run, by=None)
    firm.delivered()
    assert firm.request("a", 3).messages == firm.request("a", 2).messages
    assert firm.outcomes("b") == ["approved"] and not firm.requests("arbitrate")
    types = list(
        firm.run.events.filter(seq__gt=checkpoint.seq).order_by("seq").values_list("type", flat=True)
    )
    assert types.index("checkpoint.resolved") < types.index("turn.ready")


def test_resume_checks_dependencies_again(firm, owner):
    firm.play("a", needs("b", "a"), script={"a": [None, SLOW], "b": [SLOW]})
    firm.request("b")
    stop(firm)
    set_phase(item=firm.item("a"), phase="ready_for_rework", by=owner.user)
    assert firm.item("b").phase == "running"
    resume_run(run=firm.run, by=None)
    assert firm.item("b").phase == "waiting_dependencies"


def test_checkpoint_is_still_pending_when_the_resume_fails(firm, monkeypatch):
    firm.play("a", script={"a": [SLOW]})
    firm.request("a")
    checkpoint = stop(firm)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(CompanyMode, "advance", lambda self, run: 1 / 0)
        resume_run(run=firm.run, by=None)
    assert pending(firm.rests("stopped"), "suspended") == checkpoint


def test_text_answers_the_newest_question_and_a_named_reply_only_its_own(firm):
    firm.play(*"abc", script={key: [call("ask_user", question="Which?")] for key in "abc"})
    oldest, middle, newest = firm.rests().checkpoints.order_by("seq")
    stop(firm)
    firm.say("The newest.")
    respond(checkpoint=oldest, by=None, text="The oldest.")
    texts = dict(firm.rests("stopped").checkpoints.filter(status="resolved").values_list("id", "text"))
    assert texts == {newest.id: "The newest.", oldest.id: "The oldest."}
    assert pending(firm.run, "question") == middle


@pytest.mark.parametrize(("stopped", "text"), [(True, "continue"), (True, "继续"), (False, "Hurry.")])
def test_other_text_is_a_directive_and_everyone_is_held_until_it_is_weighed(firm, stopped, text):
    go = threading.Event()
    script = {"a": [SLOW], "review b": [APPROVE.after(NEVER)], "arbitrate": [RELEASE.after(go)]}
    firm.play("a", "b", script=script)
    firm.request("a"), firm.request("review b")
    if stopped:
        stop(firm)
    send_message(session=firm.session, text=text, by=None, about=firm.item("a").id)
    prompt = firm.request("arbitrate").last
    assert f"(About a, “Title of a”) {text}" in prompt and "- a (writer, running): Title of a" in prompt
    assert (firm.item("intake").phase, firm.item("delivery").phase) == ("running", "waiting_dependencies")
    others_are_held(firm, "arbitrate")
    go.set()
    firm.delivered()
    assert text not in firm.request("a", 2).text and text in firm.request("delivery").last


def test_directive_goes_to_a_delivery_that_is_being_written(firm):
    firm.play("a", script={"delivery": [SLOW]})
    firm.request("delivery")
    stop(firm)
    firm.say("Use a table.")
    firm.delivered()
    assert firm.run.turns.get(kind="arbitrate").subject == firm.item("delivery").id
    assert firm.history("intake") == ["ready", "running", "approved"]


def test_directive_before_any_plan_and_a_second_one_meanwhile_are_both_heard(firm):
    firm.play("a", script={"intake": [SLOW], "arbitrate": [SLOW]})
    firm.request("intake")
    firm.say("One.")
    firm.request("arbitrate")
    firm.say("Two.")
    firm.delivered()
    assert "One." in (plan := firm.request("intake", 2).text) and "Two." in plan


def test_decider_modifies_deletes_and_adds_items(firm):
    changes = calls(
        modify("a", brief="New brief.", role="coder"), call("delete_work_item", key="b", reason="Moot.")
    )
    firm.play(
        "a", "b", needs("c", "b"), script={"a": [SLOW], "b": [SLOW], "arbitrate": [changes, delegate("d")]}
    )
    firm.request("a"), firm.request("b")
    firm.say("Change course.")
    firm.delivered()
    assert (
        "These need it, and fail unless you change their depends_on: c." in firm.request("arbitrate", 2).last
    )
    assert [firm.phases()[key] for key in "abcd"] == ["approved", "cancelled", "failed", "approved"]
    again = firm.request("a", 2)
    assert again.model == "coder" and "New brief." in again.last and "Change course." in again.last


def test_failed_arbitration_fails_the_run_with_the_holds_kept(firm):
    go = threading.Event()
    firm.play("a", script={"a": [SLOW], "arbitrate": [fail(400, "Out of order"), RELEASE.after(go)]})
    firm.request("a")
    firm.say("Change course.")
    assert "Out of order" in firm.rests("failed").error
    retry_run(run=firm.run, by=None)
    assert "Change course." in firm.request("arbitrate", 2).text
    others_are_held(firm, "arbitrate")
    go.set()
    firm.delivered()


def test_modified_manager_hears_why_and_reconciles_the_children_from_before_the_stop(firm):
    go = threading.Event()
    children = delegate(piece("x", "coder"), piece("y", "tester"), piece("z", "tester"))
    fit = calls(modify("x", brief="In Rust."), call("delete_work_item", key="y", reason="Moot."))
    script = {"m": [children, fit.after(go)], "arbitrate": [modify("m", "Another language.")]}
    script |= {"a": [SLOW], "x": [SLOW], "y": [SLOW], "review z": [APPROVE.after(NEVER)]}
    firm.play("a", piece("m", "lead"), script=script, roles=DEEP)
    for scene in ("a", "x", "y", "review z"):
        firm.request(scene)
    stop(firm)
    firm.say("Use Rust.")
    prompt = firm.request("m", 2).last
    assert "Another language.\nThe owner said: Use Rust." in prompt and "- y (tester, running)" in prompt
    firm.reaches("a", "approved")
    others_are_held(firm, "reconcile")
    go.set()
    firm.delivered()
    assert "Use Rust." in firm.request("x", 2).last
    assert [firm.phases()[key] for key in "mxyz"] == ["approved", "approved", "cancelled", "approved"]


def test_directive_is_not_quoted_for_a_later_change_that_it_did_not_cause(firm):
    firm.play("a", script={"a": [SLOW], "arbitrate": [RELEASE, modify("a")]})
    firm.request("a")
    firm.left["a"].append(SLOW)
    firm.say("First.")
    firm.request("a", 2)
    firm.say("Second.")
    assert "The owner said: Second.\n" in firm.request("a", 3).last
