import asyncio

import pytest
from django.core.exceptions import ValidationError

from opc_site.tools.registry import check_grants, describe_tools, load_tools
from opc_site.tools.tool import Effect, Risk, ToolError

FILE_TOOLS = ["edit_file", "list_files", "read_file", "search_files", "write_file"]


def test_file_and_shell_tools_load_in_one_order_without_the_database():
    toolbox = load_tools("team", ["run_shell", "shell_network", *reversed(FILE_TOOLS), "read_file", "gone"])
    assert list(toolbox.known) == sorted([*FILE_TOOLS, "run_shell"])
    assert asyncio.run(toolbox.open()) == toolbox.known


def test_an_agent_with_no_tools_listed_has_none():
    assert load_tools("team", []).known == {}


def test_unknown_grants_are_refused_by_name(team):
    check_grants(team, [*FILE_TOOLS, "run_shell", "shell_network"])
    with pytest.raises(ValidationError, match=r"Unknown tools: fly, nowhere__tool\. .*read_file"):
        check_grants(team, ["read_file", "fly", "nowhere__tool"])


def test_the_agent_form_is_told_each_rating(team):
    ratings = {info.name: (info.effect, info.risk) for info in describe_tools(team)}
    assert [ratings[name] for name in ("read_file", "list_files", "search_files")] == [
        (Effect.READ, Risk.R0)
    ] * 3
    assert ratings["write_file"] == ratings["edit_file"] == (Effect.WRITE, Risk.R1)
    assert ratings["shell_network"] == (Effect.EXTERNAL, Risk.R3)


def test_wrong_arguments_are_named_and_null_or_unknown_ones_are_ignored(desk):
    with pytest.raises(ToolError, match="content: Field required"):
        desk.call("write_file", path="a.txt")
    assert desk.call("list_files", path=None, colour="red").text == "[No files.]"
