import threading
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from company.models import Board, Question, Report, ReviewCard, WorkItem
from opc_site.engine.controls import resume_run, stop_run
from opc_site.engine.models import Checkpoint, Run, Session
from tests.engine.test_admin import MARKUP, act, logged, text, url
from tests.support.company import piece
from tests.support.forms import open_form
from tests.support.model_server import call, default_script, fail
from tests.support.runs import pending, wait_for
from tests.support.waiting import eventually


@pytest.fixture
def edit(operator_client):
    return lambda row: open_form(operator_client, url(row, row.pk, "change"))


def test_an_edit_overtakes_a_running_turn_and_its_late_result_is_dropped(edit, held_board):
    item = held_board["a"]
    saved = edit(item)(
        title=MARKUP, brief="Do it\r\notherwise.", acceptance="Short\r\n\r\nTrue", reason="Because."
    )
    assert saved.status_code == 302
    held_board.release.set()
    pending(held_board.run, "delivery_feedback")

    assert [report.summary for report in item.reports.all()] == ["Fresh work."]
    assert item.turn.status == "cancelled"
    for words in ("Do it\notherwise.", "- Short\n- True", "Because."):
        assert words in held_board.asked("writer")[1].text
    assert logged() == [("operator", item.id, "Changed title, brief and acceptance.")]
    assert held_board.run.events.get(type="edit").data["by"] == "operator"


def test_an_illegal_change_is_a_form_error_and_changes_nothing(edit, held_board):
    last_seq = held_board.run.events.count()
    for key, changes, words in [
        ("c", {"phase": "approved"}, "cannot go from waiting_dependencies to approved"),
        ("c", {"phase": "approved", "title": "Kept on the form"}, "Kept on the form"),
        ("a", {"depends_on": "soft: c"}, "cycle"),
        ("a", {"depends_on": "nothing"}, "unknown key: nothing"),
        ("a", {"role": "nobody"}, "Select a valid choice"),
    ]:
        assert words in text(edit(held_board[key])(**changes))
    assert (held_board.run.events.count(), logged()) == (last_seq, [])


def test_phases_roles_and_dependencies_take_effect_at_once(edit, held_board):
    edit(held_board["b"])(phase="approved")
    edit(held_board["c"])(depends_on="info: a\r\nb", role="coder")
    eventually(lambda: held_board["c"].phase == "awaiting_manager_review")
    assert set(held_board["c"].dependencies.values_list("on__key", "kind")) == {("a", "info"), ("b", "hard")}
    assert (len(held_board.asked("coder")), held_board.asked("tester")) == (2, [])
    assert [entry[2] for entry in logged()] == ["Changed phase.", "Changed role and depends_on."]


def test_a_page_that_has_gone_stale_undoes_nothing(edit, held_board):
    stale = edit(held_board["a"])
    edit(held_board["a"])(phase="paused", brief="Newer.")
    assert stale(title="Renamed").status_code == 302
    item = held_board["a"]
    assert (item.phase, item.brief, item.title) == ("paused", "Newer.", "Renamed")
    edit(held_board["c"])()
    assert not held_board["c"].notices.exists()


def test_an_item_is_added_and_deleting_one_cancels_it(operator_client, held_board):
    add = open_form(operator_client, url(WorkItem, "add") + f"?parent={held_board['intake'].id}")
    assert "Duplicate key" in text(add(key="a", title="New", role="coder"))
    add(key="d", title="New", role="coder")
    eventually(lambda: held_board["d"].phase == "awaiting_manager_review")

    path = url(WorkItem, held_board["a"].id, "delete")
    assert "Deleting a work item cancels it" in text(operator_client.get(path))
    assert "Cancelled: 1." in text(operator_client.post(path, {"post": "yes"}, follow=True))
    assert (held_board["a"].phase, held_board["c"].phase) == ("cancelled", "failed")
    assert "Cancelled: 1." in act(operator_client, "delete_selected", held_board["b"], held_board["delivery"])
    assert [entry[2] for entry in logged()] == ["Added.", "Cancelled.", "Cancelled."]


def test_deleting_an_open_card_gives_one_new_card_and_no_second_report(operator_client, held_board):
    item = held_board["b"]
    card = item.cards.get()
    act(operator_client, "delete_selected", card)
    new = item.cards.get()
    assert (new.id != card.id, new.outcome, new.report) == (True, "", card.report)
    held_board.release.set()
    pending(held_board.run, "delivery_feedback")
    assert (item.cards.get().outcome, item.reports.count(), len(held_board.asked("coder"))) == (
        "approved",
        1,
        1,
    )
    assert logged() == [("operator", card.id, "Deleted.")]


def test_adding_a_card_replaces_the_open_one(operator_client, held_board):
    add = open_form(operator_client, url(ReviewCard, "add"))
    assert "in review" in text(add(work_item=held_board["a"].id))
    add(work_item=held_board["b"].id)
    stop_run(run=held_board.run, by=None)
    add(work_item=held_board["b"].id)
    cards = held_board["b"].cards.order_by("attempt")
    assert [card.outcome for card in cards.all()] == ["superseded", "superseded", ""]
    assert cards.last().turn.status == "held"

    held_board.server.script = lambda request: fail(400) if "submit_verdict" in request.tools else None
    resume_run(run=held_board.run, by=None)
    wait_for(held_board.run, "failed")
    assert "Retry it first" in text(add(work_item=held_board["b"].id))
    assert [card.outcome for card in cards.all()] == ["superseded", "superseded", ""]


def test_a_companys_checkpoint_is_reworded_cancelled_and_answered(operator_client, edit, held_board):
    run = held_board.run
    edit(held_board["a"])(phase="paused")
    edit(pending(run, "attention"))(decision="retry")
    held_board.release.set()
    first = pending(run, "delivery_feedback")
    assert "Say what the run waits for" in text(edit(first)(prompt=""))
    edit(first)(prompt="Ask legal first.")
    assert pending(run, "delivery_feedback").prompt == "Ask legal first."
    assert run.events.get(type="checkpoint.updated").data == {"id": first.id, "prompt": "Ask legal first."}
    act(operator_client, "cancel", first)
    second = pending(run, "delivery_feedback")
    assert "Say what should change" in text(edit(second)(decision="revise"))
    edit(second)(decision="accept")
    wait_for(run, "completed")
    assert [entry[2] for entry in logged()][1:] == [
        *("Answered: retry.", "Changed the prompt.", "Cancelled.", "Answered: accept.")
    ]
    assert "no longer active" in text(edit(held_board["a"])(title="Late"))


def test_every_page_opens_and_keeps_text_as_text(operator_client, edit, held_board):
    edit(held_board["c"])(title=MARKUP, brief=MARKUP, acceptance=MARKUP)
    paths = [url(WorkItem, held_board["c"].id, "delete")]
    for model in (WorkItem, ReviewCard, Report, Question):
        paths += [url(model) + f"?q=a&run={held_board.run.id}", url(model)]
        paths += [url(model, row.pk, "change") for row in model.objects.all()]
    for path in paths:
        page = operator_client.get(path)
        assert page.status_code == 200 and MARKUP not in page.text, path


@pytest.mark.parametrize("whole_team", [False, True])
def test_a_session_or_its_team_is_deleted_with_its_board(operator_client, team, held_board, whole_team):
    act(operator_client, "delete_selected", team if whole_team else held_board.run.session)
    assert not any(model.objects.exists() for model in (Session, Board, WorkItem, ReviewCard))
    eventually(lambda: held_board.asked("writer")[0].aborted)


def test_an_operators_changes_show_on_an_open_page(stage, page):
    plan = [call("delegate_work", items=[piece("post", "writer")])]
    stage.model.script = lambda request: (
        plan.pop() if plan else default_script(request).after(threading.Event())
    )
    stage.watch(page, run_id := stage.api.ask("Announce it.", mode="company", organization="content-team"))
    expect(page.locator(".ticket.running")).to_contain_text("Title of post")

    admin = page.context.new_page()
    admin.goto(urljoin(page.url, url(Run, run_id, "change")))
    admin.locator("#content").get_by_role("link", name="work items").click()
    admin.get_by_role("link", name="Title of post").click()
    admin.get_by_label("Title").fill("Renamed")
    admin.get_by_label("Phase").select_option("paused")
    admin.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".ticket.paused")).to_contain_text("Renamed")

    [checkpoint] = stage.api.get(f"runs/{run_id}/checkpoints/")["results"]
    admin.goto(urljoin(page.url, url(Checkpoint, checkpoint["id"], "change")))
    admin.get_by_label("Prompt").fill("Wait for the launch date.")
    admin.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(f"#checkpoint-{checkpoint['id']}")).to_contain_text("Wait for the launch date.")


def test_an_unverified_item_gets_words_and_no_green_tick(operator_client, held_board):
    item = held_board["a"]
    WorkItem.objects.filter(id=item.id).update(unverified=True, outcome="auto_done_rework_cap")
    for address in (url(item, item.pk, "change"), "/admin/company/workitem/"):
        page = operator_client.get(address).text
        assert "Unverified: still rejected" in page and "icon-yes" not in page
