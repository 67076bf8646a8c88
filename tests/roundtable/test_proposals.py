"""What seats propose, and what the synthesis is told was done."""

import pytest

from tests.engine.scripting import asked, column, decide, everyone, folder, found, play, rests, write
from tests.support.runs import hire

pytestmark = pytest.mark.usefixtures("worker")


def writing(path):
    return {"text": f"Save {path}", "tool": "write_file", "arguments": {"path": path, "content": "text"}}


def ledger_line(server, words):
    [line] = [line for line in asked(server, "chair")[-1].last.splitlines() if words in line]
    return line


def test_only_the_runtime_marks_an_action_executed(roundtable, team, model_server):
    hire(team, "a", tools=["write_file"])
    claim = {"text": "Deployed it", "status": "executed"}
    result = found("I sent the mail.", proposed_actions=[claim], executed_actions=[writing("claimed.txt")])
    play(model_server, a=[write("real.txt"), result])
    run = rests(everyone(roundtable, "a"))

    assert column(run.actions, "tool", "status") == [("write_file", "executed"), ("", "proposed")]
    assert "[executed]" in ledger_line(model_server, "real.txt")
    assert "not run" in ledger_line(model_server, "Deployed it")
    assert [path.name for path in folder(run).glob("*.txt")] == ["real.txt"]


def test_proposals_wait_for_a_person_before_the_synthesis(roundtable, team, model_server):
    hire(team, "a", tools=["write_file"])
    made_up = {"text": "Launch", "tool": "launch_rocket"}
    play(model_server, a=[found("Do it.", proposed_actions=[writing("yes.txt"), writing("no.txt"), made_up])])
    run = rests(everyone(roundtable, "a"), "waiting")
    assert column(run.actions, "status") == ["awaiting_approval", "awaiting_approval", "refused"]
    assert not asked(model_server, "chair")

    decide(run, "approval", "approve")
    decide(run, "approval", "reject", "Not that one.")
    rests(run)
    assert [path.name for path in folder(run).glob("*.txt")] == ["yes.txt"]
    assert "[executed]" in ledger_line(model_server, "Save yes.txt")
    assert all(word in ledger_line(model_server, "Save no.txt") for word in ("refused", "Not that one."))
    assert len(asked(model_server, "a")) == 1


@pytest.mark.parametrize(
    ("policy", "tools", "status"),
    [
        ("auto", ["write_file"], "executed"),
        ("auto", [], "awaiting_approval"),
        ("read_only", ["write_file"], "refused"),
    ],
)
def test_a_proposal_follows_the_policy_and_the_seats_grants(
    roundtable, team, model_server, policy, tools, status
):
    hire(team, "a", tools=tools)
    play(model_server, a=[found("Do it.", proposed_actions=[writing("it.txt")])])
    run = everyone(roundtable, "a", write_policy=policy)
    rests(run, "waiting" if status == "awaiting_approval" else "completed")
    assert column(run.actions, "status") == [status]
    assert (folder(run) / "it.txt").exists() == (status == "executed")


def test_a_proposal_cannot_give_the_shell_the_network(roundtable, team, model_server, sandbox):
    hire(team, "a", tools=["run_shell"])
    proposals = [
        {"text": "Widen", "tool": "shell_network"},
        {"text": "Run", "tool": "run_shell", "arguments": {"command": "true"}},
    ]
    play(model_server, a=[found("Do it.", proposed_actions=proposals)])
    run = rests(everyone(roundtable, "a", write_policy="auto"))
    assert column(run.actions, "status", "effect") == [("refused", ""), ("executed", "write")]
