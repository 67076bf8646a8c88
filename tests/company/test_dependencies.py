"""What an item waits for: other items, and a place in its role."""

import threading

from company.editing import edit_item, set_phase
from tests.company.staging import DEEP, NEVER, delegate, needs, submit
from tests.support.company import FLAT, piece
from tests.support.model_server import call, fail

BROKEN = fail(400, "No such luck")
LIMITED = FLAT | {"writer": {"reports_to": "boss", "max_parallel": 2}}


def test_hard_waits_for_approval_soft_for_a_start_and_info_for_nothing(firm):
    first, second = threading.Event(), threading.Event()
    others = [needs(kind, "b", kind=kind) for kind in ("soft", "info")]
    script = {"a": [submit().after(first)], "b": [submit("The result of b.").after(second)]}
    firm.play("a", needs("b", "a"), piece("hard", "writer", depends_on=["b"]), *others, script=script)
    firm.reaches("info", "approved")
    assert {firm.phases()[key] for key in ("b", "hard", "soft")} == {"waiting_dependencies"}
    first.set()
    firm.reaches("soft", "approved")
    assert (firm.item("b").phase, firm.item("hard").phase) == ("running", "waiting_dependencies")
    second.set()
    firm.delivered()
    assert "The result of b." in firm.request("hard").last


def test_ready_items_of_one_role_run_at_once(firm):
    firm.play(*"abc", script={key: [submit().after(NEVER)] for key in "abc"})
    assert not any(request.finished for request in [firm.request(key) for key in "abc"])


def test_role_at_its_limit_queues_the_rest_in_order(firm, owner):
    gates = {key: threading.Event() for key in "abcde"}
    firm.play(*gates, script={key: [submit().after(gate)] for key, gate in gates.items()}, roles=LIMITED)
    firm.request("a"), firm.request("b")
    assert [firm.phases()[key] for key in "cde"] == ["queued"] * 3
    gates["b"].set()
    firm.request("c")
    assert [firm.phases()[key] for key in "de"] == ["queued"] * 2
    edit_item(item=firm.item("a"), changes={"role": "coder"}, by=owner.user)
    firm.request("d")
    assert firm.item("e").phase == "queued"
    set_phase(item=firm.item("c"), phase="cancelled", by=owner.user)
    firm.request("e")


def test_failure_travels_along_hard_edges_only_and_the_manager_triages(firm):
    retry = call("modify_work_item", key="a", reason="Try again.")
    items = ["a", needs("b", "a"), needs("c", "b"), needs("soft", "a", kind="soft")]
    firm.play(*items, script={"a": [BROKEN], "delivery": [retry, delegate()]})
    triage = firm.request("delivery").last
    assert "No such luck" in triage and "It needs a, which" in triage and "It needs b, which" in triage
    firm.delivered()
    assert "failed" in firm.history("c") and "failed" not in firm.history("soft")
    assert {firm.phases()[key] for key in "abc"} == {"approved"} and not firm.run.partial_failure


def test_item_stays_failed_while_any_work_that_it_needs_is(firm, owner):
    firm.play("a", "b", needs("c", "a", "b"), script={"a": [BROKEN], "b": [BROKEN]})
    firm.delivered()
    for key in sorted("ab", key=lambda key: key != firm.item("c").lost_need):
        assert firm.item("c").phase == "failed"
        set_phase(item=firm.item(key), phase="ready", by=owner.user)
        firm.delivered()
    assert firm.item("c").phase == "approved"


def test_failure_runs_down_a_long_chain_and_so_does_its_mending(firm, owner):
    firm.play("k0", *(needs(f"k{n + 1}", f"k{n}") for n in range(30)), script={"k0": [BROKEN]})
    firm.delivered()
    assert firm.run.work_items.filter(phase="failed").count() == 31
    firm.left["k0"].append(submit().after(NEVER))
    set_phase(item=firm.item("k0"), phase="ready", by=owner.user)
    assert firm.run.work_items.filter(phase="waiting_dependencies", kind="work").count() == 30


def test_approved_manager_takes_up_a_child_that_goes_on_after_all(firm, owner):
    script = {"a": [BROKEN], "m": [delegate(needs("x", "a", role="coder"))], "x": [submit("Late x.")]}
    firm.play("a", piece("m", "lead"), script=script, roles=DEEP)
    firm.delivered()
    assert (firm.item("m").phase, firm.item("x").phase) == ("approved", "failed")
    set_phase(item=firm.item("a"), phase="ready", by=owner.user)
    firm.delivered()
    assert "Late x." in firm.request("m", 3).last


def test_item_at_work_waits_again_and_is_given_the_new_result_of_what_it_needs(firm, owner):
    script = {"a": [submit("First."), submit("Second.")], "b": [submit().after(NEVER)]}
    firm.play("a", needs("b", "a"), script=script)
    firm.request("b")
    set_phase(item=firm.item("a"), phase="ready_for_rework", by=owner.user)
    firm.delivered()
    assert "Second." in firm.request("b", 2).last
