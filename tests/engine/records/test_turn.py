from django.utils.html import escape

from opc_site.engine.models import Action
from opc_site.engine.steering import respond
from tests.engine.records.visiting import in_turn, upload, url
from tests.support.model_server import call, fail, say
from tests.support.runs import ask, hire, pending, wait_for


def test_a_turn_shows_exactly_what_was_sent_and_each_call(
    worker, model_server, team, roundtable, viewer_client
):
    hire(team, "chair", instructions="Be <b>brief</b>.", tools=["read_file"])
    session = roundtable()
    upload(session, "a.txt", b"<i>contents</i>")
    model_server.script = in_turn(
        fail(500, 'Overloaded & "busy"'),
        call("read_file", path="a.txt").usage(1234, 56),
        say("<script>alert(1)</script>").no_usage(),
    )
    first = wait_for(ask(session, "Read it"), "completed").turns.get()
    second = wait_for(ask(session, "And now?"), "completed").turns.get()

    page, sent = viewer_client.get(url("turn", first)), model_server.requests[0]
    for text in (sent.system, sent.last, '{"path": "a.txt"}', "<i>contents</i>", 'Overloaded & "busy"'):
        assert escape(text) in page.text
    assert "<script>alert" not in page.text
    assert "1,234 tokens in, 56 out" in page.text
    calls = [[(each.outcome, each.estimated) for each in step.calls] for step in page.context["steps"]]
    assert calls == [[("failed", False), ("completed", False)], [("completed", True)]]

    later = viewer_client.get(url("turn", second)).text
    assert escape(sent.system) in later
    assert url("turn", first) in later
    assert "Overloaded" not in later


def test_a_failed_turn_shows_the_calls_that_gave_no_reply(worker, model_server, session, viewer_client):
    model_server.script = lambda request: fail(401, "Bad key")
    page = viewer_client.get(url("turn", wait_for(ask(session), "failed").turns.get()))
    assert "Bad key" in page.context["unanswered"].get().error
    assert "Calls that gave no reply" in page.text


def test_huge_texts_are_cut_and_can_be_opened_whole(worker, model_server, team, roundtable, viewer_client):
    hire(team, "chair", tools=["write_file"])
    huge = "<p>word " * 40_000
    model_server.script = in_turn(call("write_file", path="a", content=huge), say(huge))
    run = wait_for(ask(roundtable(), huge), "completed")
    Action.objects.update(result=huge)

    page = viewer_client.get(url("turn", run.turns.get()))
    assert len(page.content) < 100_000
    first, second = page.context["steps"]
    for excerpt in (page.context["prompt"], first.uses[0].arguments, first.uses[0].result, second.reply):
        assert f'href="{excerpt.url}"' in page.text
        whole = viewer_client.get(excerpt.url)
        assert huge.strip() in whole.text
        assert whole["Content-Type"] == "text/plain; charset=utf-8"
    assert viewer_client.get(second.reply.url, {"call": 7}).status_code == 404


def test_results_stay_with_their_calls_across_pages_and_reused_ids(
    worker, model_server, team, roundtable, viewer_client
):
    hire(team, "chair", tools=["read_file"])
    model_server.script = in_turn(*(call("read_file", path=f"{n}.txt").with_id("same") for n in range(25)))
    address = url("turn", wait_for(ask(roundtable()), "completed").turns.get())
    pages = [viewer_client.get(address, {"page": number}).context["steps"] for number in (1, 2)]
    assert [len(steps) for steps in pages] == [20, 6]
    for number, step in enumerate([*pages[0], *pages[1]][:25]):
        [use], [_one_call] = step.uses, step.calls
        assert use.result.text == f"{number}.txt does not exist."
        assert use.result.text in use.told.text


def test_a_turn_that_carries_out_proposals_shows_them(worker, model_server, team, roundtable, viewer_client):
    hire(team, "a", tools=["write_file"])
    proposal = {"text": "Save it", "tool": "write_file", "arguments": {"path": "a.txt", "content": "b"}}
    model_server.script = in_turn(call("submit_findings", summary="So.", proposed_actions=[proposal]))
    run = ask(roundtable("a", dispatch="all"))
    respond(checkpoint=pending(run, "approval"), by=None, decision="reject", text="Not now")
    page = viewer_client.get(url("turn", wait_for(run, "completed").turns.get(kind="proposals")))
    assert "A person rejected it. Not now" in page.text
    assert '"path": "a.txt"' in viewer_client.get(page.context["proposals"][0].arguments.url).text
