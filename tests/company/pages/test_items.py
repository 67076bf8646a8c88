import pytest

from opc_site.engine.controls import cancel_run
from opc_site.engine.steering import respond, send_message
from tests.company.pages.reading import controls, item_url, words
from tests.support.company import piece
from tests.support.model_server import call, fail, say
from tests.support.runs import ask, hire, pending, wait_for
from tests.support.waiting import eventually

MARKUP = "<img src=x onerror=alert(1)>"


def phase_of(run, key):
    return run.work_items.get(key=key).phase


def asking(request):
    if request.model == "writer" and request.messages[-1]["role"] != "tool":
        return call("ask_user", question="Which day?")


def test_the_page_tells_the_items_story_in_order(delegated, team, owner_client):
    hire(team, "writer", tools=["write_file"])
    writer = [
        call("ask_colleague", role="coder", question="Is it built?"),
        call("submit_work", summary="First try", files=["post.md"]),
        call("write_file", path="post.md", content="Hello"),
        call("submit_work", summary="Second try", files=["post.md"]),
        call("submit_work", summary="Third try"),
    ]
    verdicts = [say("Hmm, well"), call("submit_verdict", verdict="reject", issues=["Too short"])]

    def script(request):
        replies = {"writer": writer, "coder": [say("It is built.")], "boss": verdicts}[request.model]
        return replies.pop(0) if replies else None

    run = delegated(piece("a", "writer", acceptance=["Is kind"], checks=[{"file": "post.md"}]), script=script)
    page = owner_client.get(item_url(run, "a"))
    story = [
        *("Brief of a", "Is kind", "Files changed post.md", "Is it built?", "It is built.", "First try"),
        *("Does not exist", "post.md exists failed", "Second try", "post.md exists passed", "Review 1"),
        *("could not be read", "Hmm, well", "Review 2", "Rejected Too short", "Third try", "Review 3"),
        "write_file post.md",
    ]
    assert_in_order(words(page), story)
    assert words(page).count("Too short") == 1
    assert "in 9 calls" in words(page)
    for turn in run.turns.exclude(kind__in=["intake", "deliver"]):
        assert f'href="/turns/{turn.id}/"' in page.text


def assert_in_order(text, parts):
    for part in parts:
        _before, found, text = text.partition(part)
        assert found, part


def test_pause_resume_and_cancel(delegated, owner_client):
    run = delegated(script=asking)
    assert controls(owner_client, run, "a") == ["pause", "cancel", "edit"]
    assert "Which day?" in words(owner_client.get(item_url(run, "a")))

    owner_client.post(item_url(run, "a", "pause/"), {"text": "Not today"})
    assert controls(owner_client, run, "a") == ["resume", "cancel", "edit"]
    session = owner_client.get(f"/sessions/{run.session_id}/")
    assert "“Title of a” is paused." in words(session)
    assert item_url(run, "a") in owner_client.get("/inbox/").text

    owner_client.post(item_url(run, "a", "resume/"))
    pending(run, "question")
    owner_client.post(item_url(run, "a", "cancel/"), {"text": "Not needed"})
    assert controls(owner_client, run, "a") == ["fork"]
    assert_in_order(words(owner_client.get(item_url(run, "a"))), ["Not needed", "“Paused”", "“Cancelled”"])


def test_a_failed_item_can_be_retried(delegated, owner_client):
    replies = [fail(400, "Too rude")]
    needing = piece("b", "coder", depends_on=["a"])
    run = delegated(piece("a", "writer"), needing, script=lambda request: replies.pop() if replies else None)
    assert "Too rude" in words(owner_client.get(item_url(run, "a")))
    assert "retry" not in controls(owner_client, run, "b")
    owner_client.post(item_url(run, "a", "retry/"))
    eventually(lambda: phase_of(run, "b") == "approved")


def test_a_person_approves_what_no_reviewer_would(delegated, owner_client):
    def script(request):
        return call("submit_verdict", verdict="reject") if "submit_verdict" in request.tools else None

    run = delegated(piece("a", "writer"), script=script, max_reworks=0, ask_when_unverified=True)
    assert "is waiting for a person's review" in words(owner_client.get(f"/sessions/{run.session_id}/"))
    assert item_url(run, "a") in owner_client.get("/inbox/").text
    owner_client.post(item_url(run, "a", "approve/"))
    assert "owner moved it to “Approved”" in words(owner_client.get(item_url(run, "a")))


def test_a_refused_control_keeps_what_was_typed(delegated, owner_client):
    run = delegated()
    assert "required" in words(owner_client.post(item_url(run, "a", "send-back/"), {"text": " "}))
    late = owner_client.post(item_url(run, "a", "pause/"), {"text": "Wait for me"})
    assert late.status_code == 400
    assert_in_order(words(late), ["is now “Approved”", "Wait for me"])
    cancel_run(run=run, by=None)
    assert controls(owner_client, run, "a") == ["fork"]
    for rest in ("send-back/", "comments/"):
        refused = owner_client.post(item_url(run, "a", rest), {"text": "Once more"})
        assert (refused.status_code, "Once more" in refused.text) == (400, True)
    assert run.session.runs.count() == 1


def test_a_comment_reaches_the_final_decider_and_stays_on_the_item(delegated, owner_client, model_server):
    run = delegated()
    assert 'data-comment="feedback"' in owner_client.get(item_url(run, "a")).text
    owner_client.post(item_url(run, "a", "comments/"), {"text": "Warmer, please"})
    eventually(lambda: "(About a, “Title of a”) Warmer, please" in model_server.requests[-1].last)
    assert "owner commented · just now Warmer, please" in words(owner_client.get(item_url(run, "a")))
    assert "Warmer" not in words(owner_client.get(item_url(run, "b")))


def test_a_comment_is_known_by_its_item_not_by_its_words_even_after_acceptance(
    delegated, owner, owner_client
):
    run = delegated()
    ask(run.session, "(About b, “Title of b”) Only a message")
    respond(
        checkpoint=pending(wait_for(run, "waiting"), "delivery_feedback"), by=owner.user, decision="accept"
    )
    about = run.work_items.get(key="a").id
    send_message(session=run.session, text="Warmer, please", by=owner.user, about=about)
    assert "owner commented · just now Warmer, please" in words(owner_client.get(item_url(run, "a")))
    assert "Only a message" not in words(owner_client.get(item_url(run, "b")))


def as_drawn(**values):
    drawn = {"title": "Title of b", "role": "coder", "brief": "Brief of b", "depends_on": ["a"]}
    return {**{f"initial-{name}": value for name, value in drawn.items()}, **drawn, **values}


def test_an_edit_changes_only_what_the_person_changed(delegated, owner_client):
    soft = [{"key": "a", "kind": "soft"}]
    run = delegated(piece("a", "writer"), piece("b", "coder", depends_on=soft), piece("c", "tester"))
    url = item_url(run, "b", "edit/")
    assert "Nothing was changed" in words(owner_client.post(url, as_drawn(), follow=True))
    assert not run.events.filter(type="edit")

    owner_client.post(url, as_drawn(title="Theirs"))
    owner_client.post(url, as_drawn(role="tester", acceptance="One\r\n\r\nTwo", depends_on=["a", "c"]))
    item = run.work_items.get(key="b")
    assert (item.title, item.role, item.acceptance) == ("Theirs", "tester", ["One", "Two"])
    assert dict(item.dependencies.values_list("on__key", "kind")) == {"a": "soft", "c": "hard"}

    cycle = owner_client.post(item_url(run, "a", "edit/"), as_drawn(depends_on=["b"], brief="My long brief"))
    assert cycle.status_code == 400
    assert_in_order(words(cycle), ["cycle", "My long brief"])


def test_a_double_click_adds_one_item(delegated, owner_client):
    run = delegated()
    url = item_url(run, "intake", "add/")
    assert url in owner_client.get(f"/sessions/{run.session_id}/").text
    form = {"once": "1", "title": "A", "role": "tester", "paths": "a.md", "depends_on": ["b"]}
    assert [owner_client.post(url, form)["Location"] for _click in range(2)] == [item_url(run, "a-2")] * 2
    assert run.work_items.get(key="a-2").checks == [{"file": "a.md"}]
    assert "Depends on Title of b" in words(owner_client.get(item_url(run, "a-2")))


@pytest.fixture
def marked_up(delegated):
    def script(request):
        result = next(name for name in request.tools if name.startswith("submit_"))
        return call(result, verdict="reject", summary=MARKUP, issues=[MARKUP], files=[MARKUP])

    first = piece(MARKUP, "writer", title=MARKUP, brief=MARKUP, acceptance=[MARKUP])
    return delegated(first, piece("a", "coder", depends_on=[MARKUP]), script=script, max_reworks=0)


def pages_of(run):
    board = f"/runs/{run.id}/board/"
    return [
        *(f"/sessions/{run.session_id}/", board, f"{board}?view=graph", f"{board}?view=chart"),
        *(item_url(run, key) for key in (MARKUP, "a", "intake", "delivery")),
    ]


def test_what_models_write_stays_text(marked_up, owner_client):
    for url in [*pages_of(marked_up), item_url(marked_up, "a", "edit/"), "/inbox/"]:
        page = owner_client.get(url)
        assert (page.status_code, "<img src=x" in page.text) == (200, False), url
    assert MARKUP in words(owner_client.get("/inbox/"))


def test_viewers_only_read_and_strangers_find_nothing(marked_up, viewer_client, stranger_client):
    for url in pages_of(marked_up):
        page = viewer_client.get(url)
        assert page.status_code == 200
        assert not any(mark in page.text for mark in ("<textarea", 'id="open-', "/add/")), url
        assert stranger_client.get(url).status_code == 404
    assert stranger_client.get(f"/sessions/{marked_up.session_id}/preview/?path=a").status_code == 404
    for rest in ("send-back/", "comments/", "edit/", "add/"):
        assert viewer_client.post(item_url(marked_up, "a", rest), {"text": "No"}).status_code == 403
        assert stranger_client.post(item_url(marked_up, "a", rest), {"text": "No"}).status_code == 404
    assert wait_for(marked_up, "waiting").work_items.get(key="delivery").revision == 1
