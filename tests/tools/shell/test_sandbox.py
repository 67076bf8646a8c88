import socket

import pytest

from opc_site.tools.registry import load_tools
from opc_site.tools.shell import sandbox_problem
from opc_site.tools.tool import Effect, Risk, ToolError
from tests.support.tool_calls import Desk


def rating(*grants):
    tool = load_tools("team", ["run_shell", *grants]).known["run_shell"]
    return tool.effect, tool.risk


@pytest.mark.parametrize("under_a_shown_folder", [False, True])
def test_a_command_sees_neither_the_data_folder_nor_another_workspace(
    sandbox, settings, tmp_path, under_a_shown_folder
):
    settings.OPC_HOME = tmp_path / "data"
    settings.OPC_SHELL_FOLDERS = [str(tmp_path)] if under_a_shown_folder else []
    ours, theirs = Desk(), Desk()
    theirs.write("plan.txt", "marker theirs")
    ours.write("plan.txt", "marker ours")
    (tmp_path / "data/key").write_text("marker key")
    (tmp_path / "program").write_text("marker program")
    outcome = ours.shell(f"grep -rhs marker {tmp_path} . ../{theirs.session_id} /proc/1/root{tmp_path}/data")
    found = {line for line in outcome.text.splitlines() if line.startswith("marker")}
    assert found == ({"marker ours", "marker program"} if under_a_shown_folder else {"marker ours"})


def test_a_command_sees_nothing_of_the_environment(sandbox, desk, monkeypatch):
    monkeypatch.setenv("SERVER_SECRET", "classified")
    text = desk.shell("env; cat /proc/[0-9]*/environ").text
    assert "PATH=" in text and "classified" not in text and "OPC_HOME" not in text


def test_only_the_workspace_and_a_private_tmp_are_writable(sandbox, desk, settings, tmp_path):
    settings.OPC_SHELL_FOLDERS = [str(tmp_path)]
    folders = f"/ /usr /etc /dev {tmp_path} /tmp /workspace"
    assert desk.shell(f"for f in {folders}; do test -w $f && echo $f; done").text == "/tmp\n/workspace\n"
    assert desk.shell("grep CapEff /proc/self/status").text.split() == ["CapEff:", "0" * 16]
    assert not desk.shell("touch /tmp/left").failed
    assert desk.shell("test -e /tmp/left").failed


def test_the_network_needs_its_own_grant_which_raises_the_risk(sandbox, desk):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = f"echo hello > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert desk.shell(command).failed
        assert not desk.shell(command, grants=["shell_network"]).failed
        with server.accept()[0] as connection:
            assert connection.recv(10) == b"hello\n"
    assert rating() == (Effect.WRITE, Risk.R2)
    assert rating("shell_network") == (Effect.EXTERNAL, Risk.R3)
    assert load_tools("team", ["shell_network"]).known == {}


def test_without_a_sandbox_the_shell_is_high_risk_and_off_until_an_operator_allows_it(
    desk, settings, monkeypatch, tmp_path
):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        patch.setenv("SERVER_SECRET", "classified")
        assert "apt install bubblewrap" in sandbox_problem()
        with pytest.raises(ToolError, match=r"run_shell is off.*OPC_UNSANDBOXED_SHELL=1"):
            desk.shell("touch ran")
        assert desk.workspace.list() == []
        settings.OPC_UNSANDBOXED_SHELL = True
        assert rating() == (Effect.EXTERNAL, Risk.R3)
        outcome = desk.shell("env | tee ran")
    assert "classified" not in outcome.text
    assert [change.path for change in outcome.changes] == ["ran"]


def test_a_sandbox_that_cannot_start_is_reported_with_its_own_words(monkeypatch, tmp_path):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'No permission for a namespace' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "No permission for a namespace" in sandbox_problem()
    assert rating()[1] == Risk.R3
