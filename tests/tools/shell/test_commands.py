import asyncio
import os
import secrets
import shutil

import psutil
import pytest

from opc_site import limits
from opc_site.tools.tool import ToolError
from tests.support.needs import need
from tests.support.tool_calls import Desk, memory_below
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("sandbox")


class Sleeper:
    """A command that outlasts the test, and can be told from every other process."""

    def __init__(self):
        self.command = f"sleep 100.{secrets.randbelow(10**12)}"

    def running(self):
        return [
            each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == self.command.split()
        ]


@pytest.fixture(params=["sandboxed", "unsandboxed"])
def environment(request, settings, monkeypatch, tmp_path):
    if request.param == "sandboxed":
        return {}
    settings.OPC_UNSANDBOXED_SHELL = True
    return {"PATH": str(tmp_path), "OPC_UNSANDBOXED_SHELL": "1"}


def test_a_failed_command_gives_its_output_its_code_and_its_changes(desk):
    desk.write("in.txt", "hello\n")
    outcome = desk.shell("cat; cat in.txt | tee out.txt; echo trouble >&2; wait; exit 3")
    assert (outcome.text, outcome.failed) == ("hello\ntrouble\n[Exit code 3.]", True)
    assert [change.path for change in outcome.changes] == ["out.txt"]
    assert sorted(desk.workspace.files_at(outcome.manifest)) == ["in.txt", "out.txt"]


def test_git_commits_without_being_set_up(desk):
    need(shutil.which("git", path=os.defpath), "git is not installed")
    outcome = desk.shell("git init -q && touch a && git add a && git commit -qm First")
    assert not outcome.failed
    assert [change.path for change in outcome.changes] == ["a"]


def test_what_a_command_changed_is_not_overwritten_unseen(desk):
    desk.write("a.txt", "mine\n")
    desk.shell("echo theirs >> a.txt", thread="second")
    with pytest.raises(ToolError, match="Read it first"):
        desk.write("a.txt", "mine again\n")


def test_50_mb_of_output_keeps_its_start_and_its_end_in_bounded_memory(desk):
    with memory_below(5):
        outcome = desk.shell(r"echo start; head -c 50M /dev/zero | tr '\0' '\377'; printf '\0end'")
    assert not outcome.failed
    assert outcome.text.startswith("start\n\ufffd") and outcome.text.endswith("\ufffdend")
    assert "bytes left out" in outcome.text and "\0" not in outcome.text
    assert len(outcome.text.encode()) <= limits.MB


def test_a_child_left_behind_ends_with_the_command(desk, environment, monkeypatch):
    monkeypatch.setenv("PATH", environment.get("PATH", os.environ["PATH"]))
    sleeper = Sleeper()
    detach = "nohup" if environment else "setsid"
    started = "until grep -qa '^sleep' /proc/$!/cmdline; do :; done"
    assert desk.shell(f"{detach} {sleeper.command} & {started}; echo done").text == "done\n"
    eventually(lambda: not sleeper.running(), timeout=20 if environment else 0)


def test_other_work_goes_on_beside_a_command_and_cancelling_ends_its_tree(desk):
    sleeper, other = Sleeper(), Desk()

    async def scenario():
        task = asyncio.create_task(
            desk.start("run_shell", command=f"touch begun; setsid {sleeper.command} & yes")
        )
        await asyncio.to_thread(eventually, sleeper.running)
        assert (await other.start("run_shell", command="echo beside")).text == "beside\n"
        assert (await desk.start("write_file", path="a.txt", content="x")).changes
        assert task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert not sleeper.running()

    asyncio.run(scenario())
    assert [change.path for change in desk.workspace.record_changes().changes] == ["begun"]


def test_killing_the_worker_ends_the_tree(desk, environment):
    sleeper = Sleeper()
    with desk.in_another_process(f"desk.shell('{sleeper.command} & wait')", **environment) as worker:
        try:
            eventually(sleeper.running)
        finally:
            worker.kill()
    eventually(lambda: not sleeper.running())


HOLD_20_MB = "(head -c 20M /dev/zero; sleep 100) | tail"


@pytest.mark.parametrize(
    ("limit", "value", "command", "message"),
    [
        ("SHELL_SECONDS", 0.2, "trap '' TERM; exec >&- 2>&-; sleep 100", "more than 0.2 seconds"),
        ("SHELL_PROCESSES", 20, "for i in {1..30}; do sleep 100 & done; wait", "more than 20 processes"),
        ("SHELL_MEMORY_BYTES", 50 * limits.MB, "head -c 100M /dev/zero | tail", "memory"),
        (
            "SHELL_MEMORY_BYTES",
            50 * limits.MB,
            f"for i in 1 2 3; do {HOLD_20_MB} & done; wait",
            "50 MB of memory",
        ),
        ("SHELL_FILE_BYTES", limits.MB, "head -c 2M /dev/zero > big; exit $?", "File size limit"),
        ("SHELL_TMP_BYTES", limits.MB, "head -c 2M /dev/zero > /tmp/big", "No space left"),
        ("SHELL_OUTPUT_BYTES", limits.MB, "yes", "printed more than 1 MB"),
    ],
)
def test_a_command_past_a_limit_fails_by_name(desk, monkeypatch, limit, value, command, message):
    monkeypatch.setattr(limits, limit, value)
    outcome = desk.shell(command)
    assert outcome.failed and message in outcome.text


@pytest.mark.parametrize("command", ["echo \0", "#" * 200_000], ids=["nul", "long"])
def test_a_command_that_cannot_be_passed_on_is_refused(desk, command):
    with pytest.raises(ToolError, match="Put more in a file"):
        desk.shell(command)


def test_odd_files_from_a_command_do_not_break_the_record(desk):
    deep = "d/" * 100
    outcome = desk.shell(
        f"touch $'\\xff' fine; mkfifo pipe; mkdir -p {deep}; truncate -s 900M huge; chmod 0 ."
    )
    assert [change.path for change in outcome.changes] == ["fine", "huge"]
    assert "too large" in desk.workspace.diff("", outcome.changes[1].after, "huge")
    assert not desk.shell("ls").changes
