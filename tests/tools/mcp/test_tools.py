import asyncio
import json
import re
import secrets
import subprocess

import psutil
import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from opc_site import limits
from opc_site.tools.mcp import services
from opc_site.tools.mcp.client import close_connections
from opc_site.tools.mcp.naming import offered_names
from opc_site.tools.registry import check_grants, describe_tools, load_tools
from opc_site.tools.tool import Effect, OutcomeUnknown, Risk, ToolError
from opc_site.tools.workspace import Workspace
from tests.support.mcp_servers import SAMPLE, sample_over_http
from tests.support.waiting import eventually


def rating(tool):
    return tool.effect, tool.risk, tool.idempotent


def test_an_agent_gets_only_what_it_was_given(register, tools_of, use, sample_url, stranger):
    register(url=sample_url)
    tools = tools_of("sample__echo", "sample__weather_today", "sample__gone", "other__*")
    assert list(tools) == ["sample__echo", "sample__weather_today"]
    assert use(tools["sample__weather_today"], text="Sunny").text == "Sunny"
    assert len(tools_of("sample__*")) == 11
    assert load_tools(stranger.team.id, ["sample__*"]).known == {}


def test_grants_are_checked_against_the_list_once_it_is_known(register, team, sample_url, dead_url, stranger):
    register(url=sample_url)
    register("down", url=dead_url)
    check_grants(team, ["sample__*", "sample__echo", "down__*", "down__anything"])
    for whose, name in [
        (team, "sample__nope"),
        (team, "other__*"),
        (team, "down__a b"),
        (stranger.team, "sample__*"),
    ]:
        with pytest.raises(ValidationError):
            check_grants(whose, [name])
    assert {"sample__*", "sample__echo", "down__*"} <= {info.name for info in describe_tools(team)}


def test_hints_count_only_on_a_trusted_server(register, tools_of, sample_url):
    register(url=sample_url)
    assert {rating(tool) for tool in tools_of("sample__*").values()} == {(Effect.EXTERNAL, Risk.R3, False)}

    register("trusted", url=sample_url, trusted=True)
    tools = tools_of("trusted__*")
    assert rating(tools["trusted__echo"]) == (Effect.READ, Risk.R0, True)
    assert rating(tools["trusted__note"]) == (Effect.WRITE, Risk.R1, False)
    assert rating(tools["trusted__hang"]) == (Effect.EXTERNAL, Risk.R3, False)
    assert rating(tools["trusted__hang_again"]) == (Effect.EXTERNAL, Risk.R3, True)


def test_an_owners_rating_outranks_hints_and_outlasts_the_list(
    register, tools_of, sample_url, dead_url, team
):
    server = register(url=sample_url, trusted=True)
    services.rate_tool(tool=server.tools.get(name="echo"), risk=3, effect="write")
    services.rate_tool(tool=server.tools.get(name="fail"), risk=0, effect="read")
    server = register(server=server, url=dead_url)
    assert load_tools(team.id, ["sample__*"]).known == {}
    register(server=server, url=sample_url)
    tools = tools_of("sample__*")
    assert rating(tools["sample__echo"]) == (Effect.WRITE, Risk.R3, False)
    assert rating(tools["sample__fail"]) == (Effect.READ, Risk.R0, True)


def test_a_lost_answer_is_unknown_unless_the_tool_can_be_repeated(register, tools_of, use, sample_url):
    register(url=sample_url.replace("/mcp", "/status/504"), trusted=True)
    tools = tools_of("sample__*")
    with pytest.raises(OutcomeUnknown):
        use(tools["sample__note"])
    for repeatable in ("sample__echo", "sample__hang_again"):
        with pytest.raises(ToolError, match="HTTP 504"):
            use(tools[repeatable])


def test_workers_use_the_live_list_and_the_stored_one_when_the_server_is_down(
    register, team, tools_of, use, run
):
    with sample_over_http() as url:
        register(url=url)
        use(tools_of("sample__grow")["sample__grow"])
        run(close_connections())
        assert "sample__grown" not in load_tools(team.id, ["sample__*"]).known
        assert "sample__grown" in tools_of("sample__*")
        run(close_connections())
    with pytest.raises(ToolError, match="server sample is not available"):
        use(tools_of("sample__*")["sample__echo"])


def test_a_broken_server_fails_its_own_tools_by_name(register, tools_of, use, sample_url, dead_url):
    register(url=sample_url)
    register("down", url=dead_url)
    register("broken", command=["false"])
    tools = tools_of("sample__echo", "down__anything", "broken__*")
    assert use(tools["sample__echo"], text="fine").text == "fine"
    with pytest.raises(ToolError, match=r"server down is not available\. No connection"):
        use(tools["down__anything"])
    with pytest.raises(ToolError, match=r"(?s)server broken is not available.*status 1"):
        use(tools["broken__unavailable"])


def test_secrets_under_a_lost_key_fail_only_their_tools(register, tools_of, use, sample_url, settings):
    register(url=sample_url, headers={"X-Key": "hunter2"})
    settings.SECRET_KEY = "another key"
    with pytest.raises(ToolError, match="OPC_SECRET_KEY"):
        use(tools_of("sample__echo")["sample__echo"])


@hypothesis_settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.sets(
        st.tuples(st.sampled_from(["", "x" * 60]), st.text("a_. é/", min_size=1, max_size=3)).map("".join)
    )
)
def test_names_suit_providers_and_never_collide(tools):
    names = offered_names("sample", tools)
    assert len(set(names.values())) == len(tools)
    assert all(re.fullmatch(r"sample__[A-Za-z0-9_-]{1,56}", name) for name in names.values())
    assert all(names[tool] == f"sample__{tool}" for tool in tools if re.fullmatch("[a_]+", tool))


def test_the_reference_servers_change_a_repository(
    register, tools_of, use, filesystem_server, git_server, tmp_path
):
    def git(*arguments):
        return subprocess.check_output(["git", "-C", tmp_path, *arguments], text=True)

    git("init", "-q")
    register("files", command=[*filesystem_server, str(tmp_path)], trusted=True)
    register("git", command=[*git_server, "--repository", str(tmp_path)])
    tools = tools_of("files__*", "git__git_add", "git__git_commit")
    assert rating(tools["files__read_text_file"]) == (Effect.READ, Risk.R0, True)
    assert tools["files__write_file"].risk == Risk.R3

    use(tools["files__write_file"], path=str(tmp_path / "hello.txt"), content="Hello\n")
    use(tools["git__git_add"], repo_path=str(tmp_path), files=["hello.txt"])
    assert not use(tools["git__git_commit"], repo_path=str(tmp_path), message="Say hello").failed
    assert git("log", "--format=%s") == "Say hello\n"
    assert git("show", "HEAD:hello.txt") == "Hello\n"


def test_each_session_gets_a_server_for_its_own_workspace(register, tools_of, use, filesystem_server):
    register("files", command=[*filesystem_server, "{workspace}"])
    tools = tools_of("files__*")
    first, second = secrets.token_hex(8), secrets.token_hex(8)
    written = use(tools["files__write_file"], session=first, path="plan.md", content="Plan")
    assert [change.path for change in written.changes] == ["plan.md"]
    path = Workspace(first).root / "plan.md"
    assert path.read_text() == "Plan"
    assert use(tools["files__read_text_file"], session=second, path=str(path)).failed


def test_only_so_many_sessions_keep_an_idle_server(register, tools_of, use, run, monkeypatch):
    monkeypatch.setattr(limits, "MCP_IDLE_COPIES", 2)
    register(command=["sh", "-c", 'exec "$@"', "{workspace}", *SAMPLE])
    tool = tools_of("sample__*")["sample__whoami"]
    first, second, third = (secrets.token_hex(8) for _ in range(3))
    pids = [json.loads(use(tool, session=each).text)["pid"] for each in (first, second, first, third, first)]
    assert pids[0] == pids[2] == pids[4]
    eventually(lambda: run(asyncio.sleep(0.05)) or not psutil.pid_exists(pids[1]))
    assert psutil.pid_exists(pids[3])
