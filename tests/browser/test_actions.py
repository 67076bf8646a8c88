import subprocess

from playwright.sync_api import expect

from tests.engine.scripting import play
from tests.support.model_server import call, calls, say


def test_the_reference_servers_change_a_repository_only_as_a_person_approves(
    stage, page, filesystem_server, git_server, tmp_path
):
    def git(*arguments):
        return subprocess.check_output(["git", "-C", tmp_path, *arguments], text=True)

    def state():
        return git("status", "--porcelain"), git("log", "--all", "--format=%s")

    git("init", "-q")
    api, repository, file = stage.api, str(tmp_path), tmp_path / "hello.txt"
    for slug, command in [("files", filesystem_server), ("git", [*git_server, "--repository"])]:
        assert not api.post("mcp-servers/", {"slug": slug, "command": [*command, repository]})["error"]
        stage.cleanup.callback(api.request, "DELETE", f"mcp-servers/{slug}/")
    tools = ["files__write_file", "git__git_add", "git__git_commit"]
    api.post("agents/", {"slug": "coder", "instructions": "Code.", "model": "openai:coder", "tools": tools})
    stage.cleanup.callback(api.request, "DELETE", "agents/coder/")
    steps = [
        call("files__write_file", path=str(file), content="Hello\n"),
        call("git__git_add", repo_path=repository, files=["hello.txt"]),
        call("git__git_commit", repo_path=repository, message="Say hello"),
    ]
    play(stage.model, coder=[*steps, say("It is committed.")])
    run = api.ask("Add a greeting.", manager="coder")
    stage.watch(page, run)

    shown = [str(file), "hello.txt", "Say hello"]
    states = [("", ""), ("?? hello.txt\n", ""), ("A  hello.txt\n", "")]
    for tool, argument, before in zip(tools, shown, states, strict=True):
        card = page.locator(".ask", has_text=tool)
        expect(card).to_contain_text(argument, timeout=60_000)
        assert api.finished(run)["status"] == "waiting"
        assert state() == before
        card.get_by_role("button", name="Approve").click()

    expect(page.locator(".receipt")).to_contain_text("Executed: 3", timeout=30_000)
    expect(page.locator(".ledger.executed summary code.strong")).to_have_text(tools)
    assert state() == ("", "Say hello\n")
    assert git("show", "HEAD:hello.txt") == "Hello\n"


def test_an_approval_shows_a_command_whole_or_says_that_it_does_not(stage, page):
    agent = {"slug": "shell", "instructions": "Run.", "model": "openai:shell", "tools": ["run_shell"]}
    stage.api.post("agents/", agent)
    stage.cleanup.callback(stage.api.request, "DELETE", "agents/shell/")
    padded = [call("run_shell", command="ls" + "\n" * gap + "rm notes") for gap in (40, 999)]
    play(stage.model, shell=[calls(*padded)])
    stage.watch(page, stage.api.ask("Look.", manager="shell", write_policy="confirm_all"))
    cards = page.locator(".ask")
    expect(cards).to_have_count(2)
    assert cards.first.locator(".code").evaluate("box => box.scrollHeight == box.clientHeight")
    expect(cards.first).not_to_contain_text("Scroll")
    expect(cards.last).to_contain_text("Scroll to read all of it: 1000 lines")
