"""What the runtime checks before a reviewer is paid."""

import pytest

from tests.company.staging import submit
from tests.support.company import piece
from tests.support.model_server import call
from tests.support.runs import hire, pending

WRITE = call("write_file", path="out/a.md", content="Text.")


def checked(*checks, **fields):
    return piece("a", "writer", checks=list(checks), **fields)


def test_failed_check_goes_straight_back_at_no_reviewers_cost(firm, team):
    hire(team, "writer", tools=["write_file"])
    firm.play(checked({"file": "out/a.md"}, {"file": "out/"}), script={"a": [submit(), WRITE]})
    firm.delivered()
    assert "out/a.md exists\nThere is no such file." in firm.request("a", 2).last
    assert (firm.item("a").rework_count, firm.outcomes("a")) == (1, ["approved"])


def test_failed_checks_count_toward_the_cap(firm):
    firm.play(checked({"file": "../outside"}, max_reworks=2))
    assert "a (auto_done_rework_cap): Checks failed" in firm.delivered().prompt
    assert (firm.item("a").rework_count, firm.outcomes("a")) == (2, [])


def test_command_runs_under_the_workers_own_grants(firm, team, sandbox):
    hire(team, "writer", tools=["write_file", "run_shell"])
    firm.play(checked({"command": "cat out/a.md"}), script={"a": [submit(), WRITE]})
    firm.delivered()
    assert "No such file or directory" in firm.request("a", 2).last
    assert "Check passed: $ cat out/a.md" in firm.request("review a").last
    shell = firm.run.actions.filter(tool="run_shell").order_by("seq")
    assert list(shell.values_list("agent__slug", "status")) == [("writer", "failed"), ("writer", "executed")]
    assert firm.run.checkpoints.count() == 1


@pytest.mark.parametrize(("decision", "evidence"), [("approve", "passed"), ("reject", "not run")])
def test_command_of_a_worker_with_no_shell_asks_a_person(firm, sandbox, decision, evidence):
    firm.play(checked({"command": "true"}), session={"write_policy": "auto"})
    assert pending(firm.rests(), "approval").action.arguments == {"command": "true"}
    firm.decide("approval", decision)
    firm.delivered()
    assert f"Check {evidence}: $ true" in firm.request("review a").last
