import json

import pytest

from opc_site.engine.controls import cancel_run
from opc_site.engine.locking import locked
from opc_site.engine.runs import fail_run
from tests.engine.records.visiting import downloaded, url
from tests.engine.scripting import NEVER, everyone, found, nth_request, play
from tests.support.model_server import say
from tests.support.runs import ask, wait_for

ADMIN = "/admin/engine/session/"


@pytest.fixture
def failed(roundtable):
    with locked(ask(roundtable(title="Launch plan")).id) as run:
        fail_run(run, error="It broke.")
    return run


def test_an_archived_session_leaves_the_lists_and_the_inbox(failed, member_client, viewer_client, api):
    assert viewer_client.post(url("archive-session", failed.session)).status_code == 403
    assert "Launch plan" in member_client.get("/inbox/").text
    assert "Restore" in member_client.post(url("archive-session", failed.session), follow=True).text
    for path in ("/", "/inbox/", "/sessions/"):
        assert "Launch plan" not in member_client.get(path).text
    assert "Launch plan" in member_client.get("/sessions/?archived=1").text
    listed = [
        len(api.get(f"sessions/?archived={value}").json()["results"]) for value in ("true", "false", "")
    ]
    assert listed == [1, 0, 1]
    member_client.post(url("restore-session", failed.session))
    assert "It broke." in member_client.get("/inbox/").text


@pytest.mark.parametrize("path", ["sessions/{0.session_id}/messages/", "runs/{0.id}/retry/"])
def test_new_work_brings_a_session_back_and_keeps_it_out_of_the_archive(failed, api, path):
    session = f"sessions/{failed.session_id}/"
    assert api.post(f"{session}archive/").json()["archived_at"]
    assert api.post(path.format(failed), {"text": "Again."}).status_code < 300
    assert api.get(session).json()["archived_at"] is None
    refused = api.post(f"{session}archive/")
    assert refused.status_code == 409 and "cancel it" in refused.text


def test_an_operator_archives_restores_and_exports(roundtable, operator_client):
    session = cancel_run(run=ask(roundtable(title="Plan")), by=None).session
    for action, archived in (("archive", True), ("restore", False)):
        operator_client.post(ADMIN, {"action": action, "_selected_action": session.id})
        session.refresh_from_db()
        assert bool(session.archived_at) == archived
    exported = operator_client.post(ADMIN, {"action": "export_markdown", "_selected_action": session.id})
    assert downloaded(exported).startswith(b"# Plan\n\n## Run 1: Cancelled")


def test_an_export_has_every_run(roundtable, worker, model_server, viewer_client, stranger_client, api):
    play(model_server, a=[found("Prices are high.")], chair=[say("Cut **prices**.")])
    first = wait_for(everyone(roundtable, "a", "b", title="<b>Plan</b>"), "completed")
    wait_for(ask(first.session, "```\n# Not a heading"), "completed")

    response = viewer_client.get(url("export-session", first.session, "md"))
    assert response["Content-Disposition"] == 'attachment; filename="bplanb.md"'
    text = downloaded(response).decode()
    assert text.startswith("# \\<b\\>Plan\\</b\\>\n")
    for part in ("Cut **prices**.", "round 1\n\nPrices are high.", "````text\n```\n# Not a heading\n````"):
        assert part in text

    runs = json.loads(downloaded(api.get(f"sessions/{first.session_id}/export/")))["runs"]
    assert [run["number"] for run in runs] == [1, 2]
    assert len(runs[0]["rows"]["call"]) == runs[0]["receipt"]["calls"] == first.calls.count()
    assert any("Prices are high." in message["text"] for message in runs[0]["messages"])
    assert stranger_client.get(url("export-session", first.session, "json")).status_code == 404


def test_deleting_a_session_never_lowers_what_the_month_has_spent(roundtable, worker, model_server, api):
    play(model_server, chair=[say("First."), say("Never.").after(NEVER)])
    run = wait_for(ask(roundtable()), "completed")
    ask(run.session)
    nth_request(model_server, "chair", 2)
    spent, used = api.get("team/budget/").json()["spent_tokens"], api.get("usage/").json()["total"]
    assert api.delete(f"sessions/{run.session_id}/").status_code == 204
    assert api.get("team/budget/").json()["spent_tokens"] >= spent > 0
    assert api.get("usage/").json()["total"] == used
