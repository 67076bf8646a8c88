"""What people do to a board."""

import threading

import pytest
from django.core.exceptions import ValidationError

from company.editing import add_card, add_work_item, edit_item, set_phase
from opc_site.engine.controls import cancel_run
from opc_site.errors import Conflict, TooLarge
from opc_site.worker.turn_loop import TurnLoop
from tests.company.staging import APPROVE, DEEP, NEVER, delegate, needs, submit
from tests.support.company import piece
from tests.support.model_server import fail
from tests.support.waiting import eventually

SLOW = submit().after(NEVER)


@pytest.fixture
def deaf_worker(monkeypatch):
    """It does not hear that a turn was overtaken, so the turn's result does arrive."""
    monkeypatch.setattr(TurnLoop, "halt", lambda self: None)


def test_edit_that_overtakes_a_turn_wins_and_the_late_result_is_dropped(firm, owner, deaf_worker):
    late, new = threading.Event(), threading.Event()
    firm.play("a", script={"a": [submit("Old.").after(late), submit("New.").after(new)]})
    firm.request("a")
    edit_item(item=firm.item("a"), changes={"brief": "Other\x00 brief."}, by=owner.user)
    assert "Other\ufffd brief." in firm.request("a", 2).last
    late.set()
    eventually(firm.run.calls.filter(turn__status="cancelled", outcome="completed").exists)
    assert firm.item("a").phase == "running"
    new.set()
    firm.delivered()
    assert firm.item("a").reports.get().summary == "New."
    assert firm.run.events.get(type="edit").data == {
        "what": "edit",
        "work_item": firm.item("a").id,
        "by": "owner",
    }


def test_sending_back_wins_over_a_late_approval(firm, owner, deaf_worker):
    late, new = threading.Event(), threading.Event()
    firm.play("a", script={"a": [None, submit().after(new)], "review a": [APPROVE.after(late)]})
    firm.request("review a")
    set_phase(item=firm.item("a"), phase="ready_for_rework", by=owner.user, text="Not yet.")
    late.set()
    eventually(firm.run.calls.filter(turn__status="cancelled", outcome="completed").exists)
    assert "Not yet." in firm.request("a", 2).last
    new.set()
    firm.delivered()
    assert firm.outcomes("a") == ["superseded", "approved"]


def test_illegal_change_is_an_error_and_changes_nothing(firm, owner):
    firm.play("a", needs("b", "a"), script={"a": [SLOW]})
    firm.request("a")
    a, b, intake, by = firm.item("a"), firm.item("b"), firm.item("intake"), owner.user
    for words, attempt in {
        "cannot go from waiting_dependencies to approved": lambda: set_phase(item=b, phase="approved", by=by),
        "cannot go from running to nonsense": lambda: set_phase(item=a, phase="nonsense", by=by),
        "Possible: none": lambda: set_phase(item=intake, phase="ready_for_rework", by=by),
        "intake cannot be changed": lambda: edit_item(item=intake, changes={}, by=by),
        "cycle": lambda: edit_item(item=a, changes={"depends_on": ["b"]}, by=by),
        "itself": lambda: edit_item(item=a, changes={"depends_on": ["a"]}, by=by),
        "Unknown role": lambda: edit_item(item=a, changes={"role": "nobody"}, by=by),
        "Duplicate key": lambda: add_work_item(parent=intake, fields=piece("a", "coder"), by=by),
        "in review": lambda: add_card(item=a, by=by),
    }.items():
        with pytest.raises(ValidationError, match=words):
            attempt()
    with pytest.raises(TooLarge):
        edit_item(item=a, changes={"brief": "x" * 2**21}, by=by)
    assert not firm.run.events.filter(type="edit") and firm.item("a").turn == a.turn


def test_dependencies_can_be_replaced(firm, owner):
    firm.play("a", "b", needs("c", "a", "b"), script={"a": [SLOW]})
    firm.request("a")
    edit_item(item=firm.item("c"), changes={"depends_on": ["b"]}, by=owner.user)
    assert firm.reaches("c", "approved").dependencies.get().on.key == "b"


def test_paused_item_waits_at_a_checkpoint(firm, owner):
    firm.play("a", script={"a": [SLOW]})
    firm.request("a")
    set_phase(item=firm.item("a"), phase="paused", by=owner.user)
    firm.rests()
    firm.decide("attention", "retry", "Mind the gap.")
    assert "Mind the gap." in firm.request("a", 2).last


def test_manager_changed_while_paused_and_given_no_reports_still_reconciles(firm, owner):
    firm.play(piece("m", "lead"), script={"m": [delegate(piece("x", "coder"))], "x": [SLOW]}, roles=DEEP)
    firm.request("x")
    set_phase(item=firm.item("m"), phase="paused", by=owner.user)
    edit_item(item=firm.item("m"), changes={"role": "writer"}, by=owner.user)
    firm.rests()
    firm.decide("attention", "retry")
    firm.delivered()
    assert "release_board" in firm.request("m", 2).tools


def test_item_added_under_finished_work_reopens_what_is_above_it(firm, owner):
    firm.play("a")
    firm.delivered()
    add_work_item(parent=firm.item("a"), fields=piece("x", "coder"), by=owner.user)
    assert "Revision 2" in firm.delivered().prompt
    assert "Title of x" in firm.request("a", 2).last


def test_cancelled_item_takes_what_is_below_it_and_nothing_there_can_come_back(firm, owner):
    children = delegate(piece("x", "coder"), piece("y", "coder"), needs("z", "y", role="coder"))
    firm.play(piece("m", "lead"), script={"m": [children], "x": [SLOW], "y": [fail(400)]}, roles=DEEP)
    firm.reaches("z", "failed")
    set_phase(item=firm.item("m"), phase="cancelled", by=owner.user)
    firm.delivered()
    assert [firm.phases()[key] for key in "mxyz"] == ["cancelled", "cancelled", "failed", "cancelled"]
    with pytest.raises(ValidationError, match="has been cancelled"):
        set_phase(item=firm.item("y"), phase="ready", by=owner.user)


@pytest.mark.parametrize("cancelled", [True, False])
def test_run_that_cannot_go_on_cannot_be_edited(firm, owner, cancelled):
    firm.play("a", script={"delivery": [SLOW if cancelled else fail(400)]})
    firm.request("delivery")
    if cancelled:
        cancel_run(run=firm.run, by=None)
    else:
        firm.rests("failed")
        firm.say("Something else.")
    with pytest.raises(Conflict):
        edit_item(item=firm.item("a"), changes={"title": "New"}, by=owner.user)
