"""From a goal to work items, and back up to the delivery."""

import threading

import pytest

from company.editing import set_phase
from opc_site import limits
from tests.company.staging import DEEP, NEVER, delegate, needs, submit
from tests.support.company import FLAT, piece
from tests.support.model_server import call, calls, fail, say
from tests.support.runs import hire

FILE_TOOLS = ["read_file", "list_files", "search_files", "write_file", "edit_file"]


def test_one_manager_and_three_reviewed_items_take_eight_calls_and_49_kb(firm, team):
    for slug in FLAT:
        hire(team, slug, tools=FILE_TOOLS)
    criteria = ["It does what the brief says.", "Its file is in the workspace."]
    firm.play(*(piece(role, role, acceptance=criteria) for role in ("writer", "coder", "tester")))
    firm.delivered()
    assert len(firm.server.requests) == 8
    assert sum(request.size for request in firm.server.requests) <= 49_000
    assert set(FILE_TOOLS) < set(firm.request("coder").tools)


def test_first_delegation_closes_the_intake_and_blocks_the_delivery(firm):
    firm.play("a", script={"a": [submit("The result of a.").after(go := threading.Event())]})
    firm.request("a")
    assert firm.phases() == {"intake": "approved", "a": "running", "delivery": "waiting_dependencies"}
    assert "Build the thing." in firm.request("intake").last and firm.request("intake").model == "boss"
    go.set()
    firm.delivered()
    assert "The result of a." in firm.request("delivery").last


def test_decider_can_do_a_small_thing_itself_in_one_call(firm):
    firm.play(script={"intake": [call("submit_delivery", summary="Paris.")]})
    firm.delivered()
    assert (firm.run.answer, len(firm.server.requests)) == ("Paris.", 1)


def test_manager_integrates_its_children_and_may_delegate_more_before_it_submits(firm):
    script = {
        "m": [delegate(piece("x", "coder")), delegate(piece("y", "tester")), submit("Both parts.")],
        "x": [submit("Part x.")],
    }
    firm.play(piece("m", "lead"), script=script, roles=DEEP)
    firm.delivered()
    assert firm.history("m").count("waiting_for_children") == 2
    assert "Part x." in firm.request("m", 2).last
    assert "Build the thing." in (brief := firm.request("x").last) and "Title of m" in brief
    assert [firm.request(f"review {key}").model for key in "xym"] == ["lead", "lead", "boss"]


def test_bad_delegation_is_refused_whole_with_the_reason_and_the_manager_tries_again(firm):
    bad = {
        "unknown role": [piece("b", "nobody")],
        "chosen here: coder": [piece("b", "coder")],
        "duplicate key: a": ["a"],
        "duplicate key: delivery": ["delivery"],
        "cycle": [needs("b", "c"), needs("c", "b", kind="soft")],
        "form a cycle": [needs("b", "b", kind="info")],
        "unknown key: z": [needs("b", "z")],
        "a key is one line": [" "],
    }
    script = {"intake": [*(delegate("a", *items) for items in bad.values()), delegate()]}
    firm.play("good", script=script, roles=DEEP)
    firm.delivered()
    for reason, request in zip([*bad, "items is empty"], firm.requests("intake")[1:], strict=True):
        assert request.last.startswith("Refused") and reason in request.last
    assert set(firm.phases()) == {"intake", "good", "delivery"}


def test_child_cannot_need_what_waits_for_its_manager_or_take_a_used_key(firm):
    tries = [delegate(needs("x", "after", role="coder")), delegate(piece("after", "coder"))]
    firm.play(piece("m", "lead"), needs("after", "m"), script={"m": tries}, roles=DEEP)
    firm.delivered()
    assert "cycle through m" in firm.request("m", 2).last
    assert "duplicate key: after" in firm.request("m", 3).last


def test_role_may_be_allowed_to_delegate_beyond_its_reports(firm):
    roles = FLAT | {"writer": {"reports_to": "boss", "may_delegate_to": ["coder"]}}
    firm.play("a", piece("b", "coder"), script={"a": [delegate(piece("x", "coder"))]}, roles=roles)
    firm.delivered()
    assert firm.request("review x").model == "writer"
    assert "delegate_work" not in firm.request("b").tools


def test_items_without_keys_are_given_their_own(firm):
    same = {"role": "writer", "title": "Same title", "brief": "Write.", "acceptance": "One line."}
    firm.play(same, same)
    firm.delivered()
    assert [item.acceptance for item in firm.run.work_items.filter(kind="work")] == [["One line."]] * 2


def test_delegation_ends_at_the_limit_on_depth(firm):
    roles = {"boss": None, "writer": {"reports_to": "boss", "may_delegate_to": ["writer"]}}
    depth = limits.DELEGATION_DEPTH
    firm.play("k1", script={f"k{n}": [delegate(f"k{n + 1}")] for n in range(1, depth + 1)}, roles=roles)
    firm.delivered()
    assert max(firm.run.work_items.values_list("depth", flat=True)) == depth
    assert "delegate_work" not in firm.request(f"k{depth}").tools


def test_delegation_past_the_limit_on_items_is_refused(firm):
    too_many = delegate(*(f"k{n}" for n in range(limits.WORK_ITEMS + 1)))
    firm.play("a", script={"intake": [too_many]})
    firm.delivered()
    assert "5,000 items at most" in firm.request("intake", 2).last


def test_limit_on_items_counts_the_whole_run(firm, monkeypatch):
    monkeypatch.setattr(limits, "WORK_ITEMS", 2)
    firm.play("a", piece("m", "lead"), script={"delivery": [delegate("c")]}, roles=DEEP)
    firm.delivered()
    assert "2 items at most, and has 2" in firm.request("delivery", 2).last
    assert "delegate_work" not in firm.request("m").tools


def test_manager_cannot_submit_over_work_that_it_has_set_going_again(firm):
    again = call("modify_work_item", key="a", reason="Once more.")
    firm.play("a", script={"delivery": [again, None, delegate()]})
    firm.left["a"] += [None, submit().after(go := threading.Event())]
    assert "unfinished" in firm.request("delivery", 3).last
    firm.reaches("delivery", "waiting_for_children")
    go.set()
    firm.delivered()
    assert firm.outcomes("a") == ["approved"] * 2


def test_manager_reads_and_changes_only_what_is_below_it(firm):
    reads = [call("manager_board_read"), call("manager_board_read", key="x")]
    outside = [call("delete_work_item", key=key, reason="No.") for key in ("a", "m", "delivery")]
    script = {"m": [delegate(piece("x", "coder")), calls(*reads, *outside)], "a": [submit().after(NEVER)]}
    firm.play("a", piece("m", "lead"), script=script, roles=DEEP)
    board, item, *refusals = [each["content"] for each in firm.request("m", 3).messages[-5:]]
    assert board == "- x (coder, approved): Title of x" and "Brief of x" in item
    assert all("below yours" in refusal for refusal in refusals)


@pytest.mark.parametrize(
    ("reply", "phase"),
    [(say("Here it is."), "approved"), (calls(say("Here it is."), call("submit_work", "{")), "failed")],
)
def test_prose_counts_as_a_report_but_a_broken_call_does_not(firm, reply, phase):
    firm.play("a", script={"a": [reply] * 3})
    firm.delivered()
    assert firm.item("a").phase == phase
    assert ("Here it is." in firm.request("delivery").last) == (phase == "approved")


def test_retry_sets_going_every_item_that_needs_attention_but_none_that_is_paused(firm, owner, api, client):
    run = firm.play("a", "b", "c", script={"a": [fail(401)], "b": [fail(401)], "c": [submit().after(NEVER)]})
    set_phase(item=firm.reaches("c", "running"), phase="paused", by=owner.user)
    firm.rests()
    client.force_login(owner.user)
    assert "Retry all that need attention" in client.get(f"/sessions/{run.session_id}/").text
    assert api.post(f"runs/{run.id}/retry/").status_code == 200
    firm.rests()
    assert [firm.item(key).phase for key in "abc"] == ["approved", "approved", "paused"]
    assert api.post(f"runs/{run.id}/retry/").status_code == 409


def test_run_that_fails_on_one_bad_delegation_over_and_over_says_what_was_wrong_with_it(firm):
    firm.play(script={"intake": [delegate(piece("a", "nobody"))] * 5})
    assert "unknown role" in firm.rests("failed").error


def test_item_is_given_the_goals_above_it(firm):
    part = piece("part", "lead", brief="Use metric units throughout.")
    firm.play(part, script={"part": [delegate(piece("piece", "coder"))]}, roles=DEEP)
    for goal in ("Build the thing.", "Title of part", "Use metric units throughout."):
        assert goal in firm.request("piece").last
    firm.delivered()


def test_refused_key_needs_a_person_who_can_retry_or_give_up(firm):
    firm.play("a", script={"a": [fail(401)] * 2})
    assert "401" in firm.reaches("a", "needs_attention").cause
    firm.rests()
    firm.decide("attention", "retry")
    firm.request("a", 2)
    firm.decide("attention", "fail")
    firm.delivered()
    assert firm.item("a").phase == "failed" and firm.run.partial_failure
