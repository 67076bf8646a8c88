import json

from tests.cli.terminal import Terminal
from tests.support.company import piece
from tests.support.model_server import call


def test_it_prints_a_companys_delivery_and_says_what_is_unverified(site, model_server):
    def script(request):
        if len(model_server.requests) == 1:
            return call("delegate_work", items=[piece("post", "writer", max_reworks=1)])
        if "submit_work" in request.tools and len(request.messages) == 1:
            return call("write_file", path="post.md", content="Hello.")
        if "submit_verdict" in request.tools:
            return call("submit_verdict", verdict="reject", issues=["Too {short}."])

    model_server.script = script

    done = site.opc("run", "Announce it.", "--org", "content-team")

    assert (done.returncode, done.stdout) == (0, "Scripted delivery.\n")
    for words in [
        *("managing-editor is planning", "post goes to writer: Title of post", "post is in review"),
        *("managing-editor objects: Too {short}.", "post is sent back", "post is closed as unverified"),
        *("Last words: - Too {short}.", "post.md (added)", "To accept the delivery"),
    ]:
        assert words in done.stderr


def test_on_a_terminal_a_delivery_is_sent_back_and_then_accepted(site, model_server):
    model_server.script = lambda request: call(
        "submit_delivery", summary=f"Take {len(model_server.requests)}."
    )

    with Terminal(site, "run", "Announce it.", "--org", "content-team", "--json") as terminal:
        assert "Take 1." in terminal.answer("after it: ", "revise")
        assert "Say what should change" in terminal.answer("after it: ", "2 Shorter, please.")
        assert "Take 2." in terminal.answer("after it: ", "accept")
        code, stdout = terminal.finish()

    assert (code, json.loads(stdout)["status"], json.loads(stdout)["answer"]) == (0, "completed", "Take 2.")
    assert "Shorter, please." in model_server.requests[1].text


def test_an_unknown_organization_lists_the_known_ones(site):
    done = site.opc("run", "Build it.", "--org", "software")
    assert (done.returncode, done.stdout) == (1, "")
    assert "Choose one of: content-team, research-studio, software-team." in done.stderr
