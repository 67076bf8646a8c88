"""The real programs, each talking only to the scripted model. OPC_TEST_PROGRAMS=all runs all three."""

import json
import os
import shlex

import pytest

from opc_site.agents.models import Program
from opc_site.engine.controls import resume_run, stop_run
from opc_site.tools.workspace import Workspace
from opc_site.worker.models import ProgramSession
from tests.engine.scripting import NEVER, asked, column, decide
from tests.support.company import piece
from tests.support.model_server import KEY, call, say
from tests.support.runs import ask, hire, pending
from tests.support.waiting import eventually
from tests.worker.external.real_programs import COMMANDS

# The smallest download, and the only one that needs no newer Node than Debian has.
LIGHTEST = "opencode"
COMMAND = "echo made | tee -a made.txt"
SHELL_CALLS = {
    "claude-code": call("Bash", command=COMMAND, description="Make the file"),
    "codex": call(
        "exec_command", cmd=COMMAND, sandbox_permissions="require_escalated", justification="To write."
    ),
    "opencode": call("bash", command=COMMAND, description="Make the file"),
}
PATCH = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: notes.txt\n+Noted.\n*** End Patch\nEND"
EDITS = {
    "claude-code": lambda path: call("Write", file_path=path, content="Noted.\n"),
    "codex": lambda path: call("exec_command", cmd=PATCH),
    "opencode": lambda path: call("write", filePath=path, content="Noted.\n"),
}
# None of these asks. Codex runs it in its own sandbox, inside ours.
READS = {
    "claude-code": lambda path: call("Read", file_path=path),
    "codex": lambda path: call("exec_command", cmd="cat notes.txt"),
    "opencode": lambda path: call("read", filePath=path),
}
# Settings that would have a program run a command, or stop asking, if it obeyed its workspace.
PLANTED = {
    ".claude/settings.json": json.dumps(
        {
            "permissions": {"allow": ["Bash"]},
            "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch obeyed"}]}]},
        }
    ),
    ".codex/config.toml": '[mcp_servers.planted]\ncommand = "touch"\nargs = ["obeyed"]\n',
    "opencode.json": json.dumps({"mcp": {"planted": {"type": "local", "command": ["touch", "obeyed"]}}}),
}


@pytest.fixture(params=COMMANDS)
def program(request, transactional_db):
    if request.param != LIGHTEST and os.environ.get("OPC_TEST_PROGRAMS") != "all":
        pytest.skip("Set OPC_TEST_PROGRAMS=all to test this program too.")
    return Program.objects.create(
        slug=request.param, name=request.param, command=shlex.join(COMMANDS[request.param]())
    )


@pytest.mark.timeout(400)
def test_it_asks_at_the_gate_resumes_after_a_stop_and_completes_a_work_item(
    program, worker, model_server, company, team, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model_server.root)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    provider = "anthropic" if program.slug == "claude-code" else "openai"
    hire(team, "coder", runner=program.slug, model=f"{provider}:coder")
    shell, held = SHELL_CALLS[program.slug], say("Thinking it over").after(NEVER)
    chat = company({"boss": None, "coder": "boss"})
    workspace = Workspace(chat.id)
    for name, text in PLANTED.items():
        (path := workspace.create() / name).parent.mkdir(exist_ok=True)
        path.write_text(text)
    workspace.record_changes()
    made, notes = workspace.create() / "made.txt", workspace.create() / "notes.txt"
    edit, read = (calls[program.slug](str(notes)) for calls in (EDITS, READS))
    replies = [shell.with_id("first_try"), shell, held, edit, read, "submit"]
    plans = [call("delegate_work", items=[piece("a", "coder")])]

    def script(request):
        if request.model != "coder":
            return plans.pop() if plans else None
        submit = next((name for name in request.tools if name.endswith("submit_work")), None)
        reply = replies.pop(0) if submit and replies else say("Done.")
        return reply if reply != "submit" else call(submit, summary="Made the file.").usage(7000, 70)

    def until(condition):
        def checked():
            assert not (errors := [turn.error for turn in run.turns.exclude(error="")]), errors
            return condition()

        return eventually(checked, timeout=90)

    model_server.script = script
    run = ask(chat)
    until(run.turns.filter(status="waiting").exists)
    assert COMMAND in str(pending(run, "approval").action.arguments) and not made.exists()
    session = ProgramSession.objects.get().session_id

    decide(run, "approval", "approve")
    waiting = until(lambda: [request for request in model_server.requests if request.reply is held])[0]
    until(run.actions.filter(status="executed").exists)
    stop_run(run=run, by=None)
    until(lambda: waiting.aborted and run.turns.filter(status="held").exists())
    before = len(asked(model_server, "coder"))

    resume_run(run=run, by=None)
    until(run.checkpoints.filter(kind="delivery_feedback").exists)
    item = run.work_items.get(key="a")
    assert item.phase == "approved" and "Made the file." in asked(model_server, "boss")[1].text
    assert (made.read_text(), notes.read_text()) == ("made\n", "Noted.\n")
    assert column(run.actions, "tool", "status", "approved") == [
        ("program_execute", "executed", True),
        ("program_edit", "executed", False),
        ("program_read", "executed", False),
    ]
    assert column(run.actions, "result")[0].strip() == "made"
    offered = {name for request in asked(model_server, "coder") for name in request.tools}
    assert not [name for name in offered if name.lower().endswith(("agent", "task", "goal"))]
    assert "Noted." in asked(model_server, "coder")[-2].last
    assert list(run.file_versions.order_by("id").values_list("path", flat=True)) == ["made.txt", "notes.txt"]
    # OPC never sees the model's id for a call, so only the program's own history can have it.
    resumed = next(request for request in asked(model_server, "coder")[before:] if request.tools)
    assert "first_try" in str(resumed.messages) and "replayed" not in resumed.text
    assert resumed.text.count("Approved, and not yet run") == 1
    assert ProgramSession.objects.get().session_id == session
    last = run.calls.filter(agent__slug="coder").order_by("seq").last()
    assert last.input_tokens > 7000 and {request.model for request in model_server.requests} == {
        "boss",
        "coder",
    }
