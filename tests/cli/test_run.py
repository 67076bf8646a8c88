import json
import signal
import threading

import pytest

from tests.cli.terminal import Terminal
from tests.support.model_server import call, fail, say
from tests.support.waiting import eventually

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b1m\r\u202e"


def choose(*seats, goal="Give your view."):
    assignments = [{"agent": seat, "goal": goal} for seat in seats]
    return call("dispatch", mode="parallel", reason="They know {this}.", assignments=assignments)


def test_on_an_empty_folder_it_prints_the_answer_alone_and_progress_beside_it(empty_site, model_server):
    def script(request):
        if "dispatch" in request.tools:
            return (
                choose("opc-analyst", "opc-skeptic") if len(model_server.requests) > 1 else fail(503, "Busy")
            )
        if "submit_cross_review" in request.tools:
            return call("submit_cross_review", disagreements=["It is too soon."])

    model_server.script = script

    done = empty_site.opc("run", "-", input="\ufeffShould we?\r\n")

    assert (done.returncode, done.stdout) == (0, "Scripted answer.\n")
    for words in [
        *("Model: openai:scripted", "Moderator will try again", "They know {this}."),
        *("Skeptic is chosen", "Analyst has answered", "Skeptic disagrees: It is too soon."),
        *("7 model calls", "cost unknown"),
    ]:
        assert words in done.stderr
    assert empty_site.query("SELECT goal FROM engine_run") == [("Should we?",)]
    assert empty_site.query("SELECT slug FROM teams_team") == [("my-team",)]


def test_model_text_cannot_command_the_terminal(site, model_server):
    def script(request):
        if "dispatch" in request.tools:
            return choose("opc-analyst", goal=f"Goal{ESCAPES}.")
        if "submit_findings" not in request.tools:
            return say(f"Paris{ESCAPES}\n\tça va")

    model_server.script = script

    done = site.opc("run", "Where?")

    assert done.stdout == "Paris\\x1b]0;title\\x07\\x1b[2J\\x9b1m\\r\\u202e\n\tça va\n"
    assert "Goal\\x1b" in done.stderr
    assert not set(done.stderr) & set("\x1b\x07\x9b\u202e")


def test_beside_a_server_each_keeps_to_its_own_runs(site, model_server):
    server = site.serve(OPC_MODEL="openai:the-servers")
    server.workers()
    hold = threading.Event()
    model_server.script = lambda request: (
        choose("opc-analyst").after(hold) if "dispatch" in request.tools else None
    )
    command = site.start("run", "Mine?", "--json")
    eventually(lambda: model_server.active)

    other = server.api.finished(server.api.ask("Theirs?", manager="opc-generalist"))
    hold.set()

    assert (command.wait(), other["status"]) == (0, "completed")
    assert [request.model for request in model_server.requests] == [
        *("scripted", "the-servers", "scripted", "scripted")
    ]
    printed = json.loads(command.stdout)
    assert printed == server.api.get(f"runs/{printed['id']}/")


def test_with_no_terminal_it_says_what_waits_and_exits_3(site, model_server):
    model_server.script = lambda request: call("dispatch", mode="clarification", question="Which France?")

    done = site.opc("run", "Where?")

    assert (done.returncode, done.stdout) == (3, "")
    assert "Which France?" in done.stderr
    assert site.query("SELECT status FROM engine_run") == [("waiting",)]


def test_on_a_terminal_it_asks_at_each_checkpoint(site, model_server):
    proposal = {
        "text": "Write it.",
        "tool": "write_file",
        "arguments": {"path": "a.txt", "content": "hi\x1b"},
    }

    def script(request):
        if "dispatch" in request.tools:
            question = call("dispatch", mode="clarification", question="Which France?")
            return choose("opc-analyst") if "The European one" in request.text else question
        if "submit_findings" in request.tools:
            return call("submit_findings", summary="Paris.", proposed_actions=[proposal])

    model_server.script = script
    [(settings,)] = site.query("SELECT CAST(settings AS text) FROM engine_savedsettings WHERE is_default")
    poor = json.dumps(json.loads(settings) | {"budget_tokens": 1})
    site.query(f"UPDATE engine_savedsettings SET settings = '{poor}'")

    with Terminal(site, "run", "Where?") as terminal:
        terminal.answer("after it: ", "raise")
        terminal.answer("in tokens: ", "1000000")
        assert "Which France?" in terminal.answer("Your answer: ", "The European one")
        shown = terminal.answer("after it: ", "perhaps")
        assert 'write_file {\r\n  "path": "a.txt",\r\n  "content": "hi\\u001b"' in shown
        assert "Choose one of" in terminal.answer("after it: ", "1")

        assert terminal.finish() == (0, "Scripted answer.\n")
    assert [path.read_text() for path in site.home.glob("workspaces/**/a.txt")] == ["hi\x1b"]


def test_ctrl_c_stops_the_run_and_aborts_its_call(site, model_server):
    model_server.script = lambda request: say("Never").after(threading.Event())
    command = site.start("run", "Where?")
    eventually(lambda: model_server.active)

    assert command.stop(signal.SIGINT) == 130

    assert "Stopped." in command.stderr
    assert "Traceback" not in command.stderr
    assert site.query("SELECT status FROM engine_run") == [("stopped",)]
    assert site.query("SELECT status FROM engine_turn") == [("held",)]
    eventually(lambda: model_server.requests[0].aborted)


@pytest.mark.parametrize(
    ("status", "said", "remedy"),
    [(401, "Incorrect key", "OPENAI_API_KEY"), (404, "No such model", "scripted")],
)
def test_a_refused_call_exits_1_with_the_cause_and_the_remedy(site, model_server, status, said, remedy):
    model_server.script = lambda request: fail(status, said)

    done = site.opc("run", "Where?")

    assert (done.returncode, done.stdout, done.stderr.count(said)) == (1, "", 1)
    assert said in done.stderr.splitlines()[-1]
    assert remedy in done.stderr.splitlines()[-1]


def test_a_model_server_that_is_down_is_named(site, dead_address):
    done = site.opc("run", "Where?", OPENAI_BASE_URL=f"{dead_address}/v1")

    assert (done.returncode, done.stdout) == (1, "")
    assert dead_address.removeprefix("http://") in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
