from django.db import connection
from django.test.utils import CaptureQueriesContext

from company.calls import NewItem
from company.delegation import delegate
from company.office import office_of
from opc_site.engine.controls import stop_run
from opc_site.engine.locking import locked
from tests.support.api import api_for
from tests.support.company import piece
from tests.support.model_server import call
from tests.support.runs import ask, pending, wait_for


def rows(api, path):
    return api.get(path).json()["results"]


def test_the_board_and_its_cards_are_listed_and_an_item_is_read_in_full(api, held_board):
    base = f"runs/{held_board.run.id}"
    items = {item["key"]: item for item in rows(api, f"{base}/work-items/")}
    assert items["b"] == {
        **{"id": held_board["b"].id, "key": "b", "title": "Title of b", "role": "coder", "kind": "work"},
        **{"phase": "awaiting_manager_review", "parent": items["intake"]["id"], "revision": 1},
        **{"rework_count": 0, "parse_retry_count": 0, "unverified": False},
    }
    assert rows(api, f"{base}/work-items/?phase=running&parent={items['intake']['id']}") == [items["a"]]
    [card] = rows(api, f"{base}/review-cards/")
    assert [card[name] for name in ("work_item", "attempt", "reviewer", "outcome")] == [
        *(items["b"]["id"], 1, "boss", None)
    ]
    full = api.get(f"work-items/{items['b']['id']}/").json()
    assert (full["review_cards"], full["reports"][0]["summary"]) == ([card], "Scripted work.")
    assert api.get(f"work-items/{items['c']['id']}/").json()["depends_on"] == [
        {"id": items["a"]["id"], "key": "a", "kind": "hard"}
    ]
    api.post(f"{base}/stop/")
    [suspended] = rows(api, f"{base}/checkpoints/")
    assert {item["key"] for item in suspended["details"]["items"]} == {"a", "b", "c", "delivery"}


def test_a_person_edits_moves_and_adds_items(api, held_board):
    run = held_board.run
    a, b = (f"work-items/{held_board[key].id}/" for key in "ab")
    board = f"runs/{run.id}/work-items/"
    for refused, words in [
        (api.patch(a, {"depends_on": ["c"]}), "cycle"),
        (api.patch(a, {"reason": "Only this."}), "at least one"),
        (api.patch(a, {"phase": "paused"}), "phase/"),
        (api.post(f"{a}phase/", {"phase": "ready_for_review"}), "Input should be"),
        (api.post(f"{b}phase/", {"phase": "running"}), "cannot go from"),
        (api.post(board, piece("a", "coder")), "Duplicate key"),
        (api.post(board, piece("d", "coder", parent="none")), "no work item"),
    ]:
        assert refused.status_code == 400 and words in refused.text
    assert api.patch(a, {"brief": "New.", "role": "coder"}).json()["brief"] == "New."
    assert api.post(f"{b}phase/", {"phase": "approved"}).json()["next_phases"] == ["ready_for_rework"]
    added = api.post(board, piece("d", "coder", depends_on=[{"key": "a"}]))
    assert (added.status_code, added.json()["parent"]) == (201, held_board["intake"].id)

    held_board.release.set()
    api.post(f"checkpoints/{pending(run, 'delivery_feedback').id}/respond/", {"decision": "accept"})
    wait_for(run, "completed")
    assert {item["phase"] for item in rows(api, board)} == {"approved"}
    assert api.patch(a, {"brief": "Late."}).status_code == 409


def test_a_run_lists_what_is_unverified_with_the_last_words(api, worker, model_server, company):
    def script(request):
        if len(model_server.requests) == 1:
            return call("delegate_work", items=[piece("a", "writer")])
        if "submit_verdict" in request.tools:
            return call("submit_verdict", verdict="reject", summary="Still wrong.")

    model_server.script = script
    pending(run := ask(company(max_reworks=0)), "delivery_feedback")
    assert api.get(f"runs/{run.id}/").json()["unverified"] == [
        {"key": "a", "outcome": "auto_done_rework_cap", "last_words": "Still wrong."}
    ]


def test_a_message_can_be_about_an_item_of_its_own_run_only(api, company, roundtable, stranger):
    run, other = ask(company()), ask(company(slug="other"))
    theirs = api_for(stranger)
    session = theirs.post("sessions/", {"mode": "company", "organization": "content-team"}).json()["id"]
    own = run.work_items.get().id
    for client, session_id in [
        (api, other.session_id),
        (api, ask(roundtable("a")).session_id),
        (theirs, session),
    ]:
        refused = client.post(f"sessions/{session_id}/messages/", {"text": "Shorter.", "work_item": own})
        assert (refused.status_code, list(refused.json())) == (400, ["work_item"])
    assert not other.notes.exists()
    sent = api.post(f"sessions/{run.session_id}/messages/", {"text": "Shorter.", "work_item": own})
    assert sent.json() == {"run": run.id}
    assert "About intake" in run.notes.get().text


def test_a_viewer_only_reads_an_item_and_another_team_sees_nothing(company, viewer, stranger):
    item, theirs = ask(company()).work_items.get().id, api_for(stranger)
    for method, path in [
        ("get", "work-items/%s/"),
        ("patch", "work-items/%s/"),
        ("post", "work-items/%s/phase/"),
    ]:
        assert api_for(viewer).generic(method, path % item).status_code == (200 if method == "get" else 403)
        found = theirs.generic(method, path % item)
        assert (found.status_code, found.content) == (404, theirs.generic(method, path % "none").content)


def test_a_page_of_the_largest_board_costs_no_more_queries(api, company):
    run = stop_run(run=ask(company()), by=None)

    def read(path):
        with CaptureQueriesContext(connection) as queries:
            return api.get(path).json(), len(queries)

    read("team/")
    _page, cost = read(path := f"runs/{run.id}/work-items/?limit=1000")
    with locked(run.id) as held:
        office = office_of(held)
        delegate(office, office.intake, [NewItem(**piece(f"k{n}", "writer")) for n in range(5000)])
    keys = []
    while path:
        page, queries = read(path)
        assert queries == cost
        keys, path = keys + [item["key"] for item in page["results"]], page["next"]
    assert len(keys) == len(set(keys)) == 5002
