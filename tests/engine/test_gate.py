"""The gate, approvals and the ledger."""

import threading

import pytest

from opc_site.agents.services import update_agent
from opc_site.engine.approvals import revoke_allowance
from opc_site.engine.controls import cancel_run, resume_run, stop_run
from opc_site.engine.gate import ruling
from opc_site.engine.kinds import Reach
from opc_site.engine.sessions import update_session
from opc_site.tools.mcp.services import prepare_server, rate_tool, save_server
from opc_site.tools.tool import Effect, Risk, Tool
from tests.engine.scripting import (
    NEVER,
    alone,
    asked,
    column,
    decide,
    everyone,
    folder,
    found,
    nth_request,
    play,
    rests,
    results_in,
    seats,
    write,
)
from tests.support.model_server import call, calls, say
from tests.support.runs import ask, hire, pending
from tests.support.waiting import eventually

POLICIES = ("read_only", "confirm_high_risk", "confirm_all", "auto")


@pytest.fixture
def sample(worker, operator, settings, sample_url):
    settings.OPC_ALLOW_HOSTS = ["127.0.0.1"]

    def register(**fields):
        draft = prepare_server(team=operator.team, by=operator.user, slug="sample", url=sample_url, **fields)
        return save_server(draft=draft)

    return register


@pytest.fixture
def writer(worker, roundtable, team, model_server):
    """Starts one agent, whose every write asks, on these replies."""

    def start(*replies):
        play(model_server, solo=replies)
        return alone(roundtable, team, "write_file", "edit_file", "list_files", write_policy="confirm_all")

    return start


def files(run):
    return sorted(path.name for path in folder(run).glob("*.txt"))


@pytest.mark.parametrize(
    ("effect", "risk", "looks_up", "rulings"),
    [
        (Effect.READ, Risk.R0, False, "run run run run"),
        (Effect.READ, Risk.R3, False, "ask ask ask run"),
        (Effect.WRITE, Risk.R1, False, "refuse run ask run"),
        (Effect.WRITE, Risk.R3, False, "refuse ask ask run"),
        (Effect.EXTERNAL, Risk.R2, False, "refuse run ask run"),
        (Effect.EXTERNAL, Risk.R2, True, "run run ask run"),
        (Effect.EXTERNAL, Risk.R3, False, "refuse ask ask run"),
    ],
)
def test_what_each_policy_rules(effect, risk, looks_up, rulings):
    tool = Tool("tool", "", {}, effect, risk, run=None, looks_up=looks_up)
    assert [ruling(tool, policy=policy, reach=Reach.ALL).value for policy in POLICIES] == rulings.split()


def test_each_policy_holds_in_a_run(sample, roundtable, team, model_server):
    sample()
    reply = calls(call("list_files"), write("a.txt"), call("sample__echo", text="hi"))
    expected = {
        "read_only": ["executed", "refused", "refused"],
        "confirm_high_risk": ["executed", "executed", "awaiting_approval"],
        "confirm_all": ["executed", "awaiting_approval", "awaiting_approval"],
        "auto": ["executed", "executed", "executed"],
    }
    play(model_server, **{policy: [reply] for policy in POLICIES})
    for policy, statuses in expected.items():
        tools = ("list_files", "write_file", "sample__echo", "fetch_url")
        run = alone(roundtable, team, *tools, slug=policy, write_policy=policy)
        rests(run, "waiting" if "awaiting_approval" in statuses else "completed")
        assert column(run.actions, "status") == statuses
        assert files(run) == ["a.txt"] * (statuses[1] == "executed")
    assert asked(model_server, "read_only")[0].tools == ["fetch_url", "list_files"]


def test_an_mcp_tool_asks_until_an_owner_rates_it_lower(sample, roundtable, team, model_server):
    server = sample()
    play(model_server, solo=[call("sample__echo", text="hi")] * 2)
    assert pending(alone(roundtable, team, "sample__echo"), "approval").reason == "high_risk"
    rate_tool(tool=server.tools.get(name="echo"), risk=Risk.R0, effect=Effect.READ)
    run = rests(alone(roundtable, team))
    assert column(run.actions, "status", "risk", "result") == [("executed", 0, "hi")]


def test_an_agent_with_no_tools_listed_has_none(worker, roundtable, team, model_server):
    play(model_server, solo=[write("a.txt")])
    run = rests(alone(roundtable, team, write_policy="auto"))
    first, second = asked(model_server, "solo")
    assert first.tools == [] and "no tool named write_file" in results_in(second)[0]
    assert not files(run) and not run.actions.exists()


@pytest.mark.parametrize("place", range(3))
def test_neither_order_nor_an_unknown_tool_gets_a_call_past_the_gate(writer, model_server, place):
    others = [call("list_files"), call("approve", decision="always")]
    run = rests(writer(calls(*others[:place], write("a.txt"), *others[place:])), "waiting")
    assert dict(column(run.actions, "tool", "status")) == {
        "write_file": "awaiting_approval",
        "list_files": "executed",
    }
    assert not files(run)
    decide(run, "approval", "approve")
    assert files(rests(run)) == ["a.txt"]
    assert "a.txt" in results_in(asked(model_server, "solo")[1])[place]


def test_a_reused_call_id_does_not_reuse_an_approval(writer):
    run = writer(write("a.txt").with_id("same"), calls(write("b.txt"), write("c.txt")).with_id("same"))
    decide(run, "approval", "approve")
    eventually(lambda: run.checkpoints.filter(status="pending").count() == 2)
    assert files(rests(run, "waiting")) == ["a.txt"]
    decide(run, "approval", "reject")
    decide(run, "approval", "approve")
    assert files(rests(run)) == ["a.txt", "c.txt"]


def test_other_seats_go_on_and_a_result_beside_a_refused_call_does_not_count(
    worker, roundtable, team, model_server
):
    hire(team, "a", tools=["write_file"])
    play(model_server, a=[calls(found("I saved it."), write("a.txt")), found("I could not.")])
    run = rests(everyone(roundtable, "a", "b", write_policy="confirm_all"), "waiting")
    assert seats(run) == {"a": "running", "b": "completed"}

    decide(run, "approval", "reject", "Wrong folder.")
    rests(run)
    assert "Wrong folder." in results_in(asked(model_server, "a")[1])[1]
    assert column(run.contributions.filter(assignment__agent__slug="a"), "summary") == ["I could not."]


def test_a_wait_holds_nothing_and_its_approval_runs_once_after_a_restart(writer, worker, model_server):
    run = rests(writer(write("a.txt", "The stored words.")), "waiting")
    assert column(run.turns, "status", "shift", "provider") == [("waiting", "", "")]
    assert pending(run, "approval").action.arguments == {"path": "a.txt", "content": "The stored words."}
    worker.stop()
    decide(run, "approval", "approve")
    worker.start()
    rests(run)
    assert (folder(run) / "a.txt").read_text() == "The stored words."
    assert run.events.filter(type="action.running").count() == run.file_versions.count() == 1
    assert len(model_server.requests) == 2


def test_always_allow_covers_one_tool_in_one_session_until_it_is_revoked(writer, model_server):
    edit = call("edit_file", path="a.txt", old="text", new="words")
    run = writer(calls(write("a.txt"), write("b.txt")), write("c.txt"), edit)
    decide(rests(run, "waiting"), "approval", "always")
    assert pending(run, "approval").action.tool == "edit_file"
    assert files(run) == ["a.txt", "b.txt", "c.txt"]
    decide(run, "approval", "reject")
    rests(run)

    assert not files(rests(writer(write("elsewhere.txt")), "waiting"))

    revoke_allowance(allowance=run.session.allowances.get(tool="write_file"))
    play(model_server, solo=[write("d.txt")])
    assert "d.txt" not in files(rests(ask(run.session), "waiting"))


def test_an_approval_does_not_outrank_a_policy_that_has_become_read_only(writer):
    run = rests(writer(write("a.txt")), "waiting")
    update_session(session=run.session, settings={"write_policy": "read_only"})
    decide(run, "approval", "approve")
    assert column(rests(run).actions, "status") == ["refused"]


def test_a_call_that_a_person_was_asked_about_waits_for_that_answer(writer):
    run = rests(writer(calls(write("a.txt"), write("b.txt"))), "waiting")
    update_session(session=run.session, settings={"write_policy": "auto"})
    decide(run, "approval", "approve")
    assert files(rests(run, "waiting")) == ["a.txt"]
    decide(run, "approval", "reject")
    assert column(rests(run).actions, "status") == ["executed", "refused"]


def test_a_tool_taken_away_while_its_call_waits_does_not_run(worker, roundtable, team, model_server):
    agent = hire(team, "a", tools=["write_file"])
    play(model_server, a=[write("a.txt")], b=[found("Busy").after(NEVER)])
    run = everyone(roundtable, "a", "b", write_policy="confirm_all")
    pending(run, "approval")
    update_agent(agent=agent, tools=[])
    decide(run, "approval", "approve")
    assert nth_request(model_server, "a", 2).tools == ["submit_findings"]
    assert column(run.actions, "status") == ["refused"]


def test_a_turn_in_progress_follows_a_change_of_grants(worker, roundtable, team, model_server):
    play(model_server, solo=[write("a.txt").after(go := threading.Event())])
    run = alone(roundtable, team, "write_file")
    nth_request(model_server, "solo")
    update_agent(agent=hire(team, "solo"), tools=["list_files"])
    go.set()
    assert not files(rests(run))
    assert [request.tools for request in model_server.requests] == [["write_file"], ["list_files"]]


def test_a_turn_in_progress_follows_a_change_of_policy(worker, roundtable, team, model_server):
    play(model_server, solo=[write("a.txt").after(go := threading.Event())])
    run = alone(roundtable, team, "write_file")
    nth_request(model_server, "solo")
    update_session(session=run.session, settings={"write_policy": "read_only"})
    go.set()
    assert column(rests(run).actions, "status") == ["refused"]
    assert [request.tools for request in model_server.requests] == [["write_file"], []]


@pytest.mark.parametrize(
    ("decision", "status", "lines"),
    [("done", "executed", 1), ("fail", "failed", 1), ("retry", "executed", 2)],
)
def test_a_person_decides_about_a_write_that_was_cut_short(
    worker, roundtable, team, model_server, sandbox, decision, status, lines
):
    command = "echo ran >> log.txt; until [ -e go ]; do sleep 0.02; done"
    play(model_server, solo=[call("run_shell", command=command), say("Finished.")])
    run = alone(roundtable, team, "run_shell")
    log = folder(run) / "log.txt"
    eventually(log.exists)
    rests(stop_run(run=run, by=None), "stopped")
    rests(resume_run(run=run, by=None), "waiting")
    assert column(run.actions, "status") == ["unknown"]
    assert [version.path for version in run.file_versions.all()] == ["log.txt"]

    (folder(run) / "go").touch()
    decide(run, "unknown_action", decision, "I looked.")
    assert column(rests(run).actions, "status") == [status]
    assert log.read_text() == "ran\n" * lines


def test_an_idempotent_action_runs_again_unasked_but_is_unknown_once_cancelled(
    sample, roundtable, team, model_server, worker
):
    sample(trusted=True)
    play(model_server, solo=[call("sample__hang_again")])
    run = alone(roundtable, team, "sample__hang_again", write_policy="auto")
    starts = run.events.filter(type="action.running")
    eventually(starts.exists)
    worker.stop()
    worker.start()
    eventually(lambda: starts.count() == 2)
    assert not run.checkpoints.exists()
    cancel_run(run=run, by=None)
    assert column(rests(run, "cancelled").actions, "status") == ["unknown"]


@pytest.mark.parametrize("decision", ["approve", "always"])
def test_consent_to_a_contained_shell_does_not_cover_one_with_the_network(
    sandbox, worker, roundtable, team, model_server, decision
):
    play(
        model_server,
        solo=[call("run_shell", command="touch a.txt"), call("run_shell", command="touch b.txt")],
    )
    run = rests(alone(roundtable, team, "run_shell", write_policy="confirm_all"), "waiting")
    update_agent(agent=team.agents.get(slug="solo"), tools=["run_shell", "shell_network"])
    decide(run, "approval", decision)
    assert pending(run, "approval").reason == "high_risk"
    assert not files(rests(run, "waiting"))
    decide(run, "approval", "always")
    assert files(rests(run)) == ["a.txt", "b.txt"]
