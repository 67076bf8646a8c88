from datetime import timedelta

import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from opc_site.engine.controls import cancel_run
from opc_site.engine.models import Run, Session
from opc_site.engine.rewind import past
from opc_site.errors import Conflict
from opc_site.operations.retention import prune_events
from tests.company.pages.conftest import delegated  # noqa: F401
from tests.company.pages.reading import item_url, words
from tests.engine.rewind.forking import fork, turn_of
from tests.engine.scripting import everyone, rests
from tests.support.company import piece
from tests.support.model_server import call
from tests.support.runs import ask


def age(*runs):
    then = timezone.now() - timedelta(days=31)
    Run.objects.filter(id__in=[run.id for run in runs]).exclude(finished_at=None).update(finished_at=then)
    Session.objects.filter(runs__in=runs).update(active_at=then)


def test_only_idle_sessions_lose_events_and_what_needs_them_refuses(
    worker, roundtable, api, owner_client, monkeypatch, capsys
):
    monkeypatch.setattr("opc_site.operations.retention.AT_ONCE", 7)
    old, recent, continued = (rests(everyone(roundtable, "a")) for _ in range(3))
    rests(ask(continued.session))
    age(old, continued)
    snapshot = api.get(f"runs/{old.id}/snapshot/").json()
    call_command("prune", "--days=30", "--dry-run")
    assert old.events.count() == old.last_seq

    call_command("prune", "--days=30")

    assert capsys.readouterr().out.count(f" {old.last_seq} events. Runs: 1.") == 2
    assert [run.events.count() for run in (old, recent, continued)] == [
        0,
        recent.last_seq,
        continued.last_seq,
    ]
    assert api.get(f"runs/{old.id}/snapshot/").json() == snapshot
    assert api.get(f"runs/{old.id}/events/?after={old.last_seq}").json()["results"] == []
    later = rests(ask(old.session))
    refused = [api.post(f"turns/{turn_of(run, 'synthesis').id}/fork/") for run in (old, later)]
    for reply in [*refused, api.get(f"runs/{old.id}/events/?after={old.last_seq - 1}")]:
        assert reply.status_code == 409 and "deleted" in reply.json()["detail"]
    for page in (f"/sessions/{old.session_id}/", reverse("run-timeline", args=[old.id])):
        assert owner_client.get(page).status_code == 200


def test_a_fork_whose_events_go_while_it_reads_them_is_refused(worker, roundtable, monkeypatch):
    age(run := rests(everyone(roundtable, "a")))
    monkeypatch.setattr(past, "_check_size", lambda _past: prune_events(days=30))
    with pytest.raises(Conflict, match="deleted"):
        fork(turn_of(run, "synthesis"))


def test_a_live_run_keeps_its_events_and_an_item_keeps_what_people_did(delegated, owner_client):  # noqa: F811
    def script(request):
        return call("submit_verdict", verdict="reject") if "submit_verdict" in request.tools else None

    run = delegated(piece("a", "writer"), script=script, max_reworks=0, ask_when_unverified=True)
    age(run)
    assert prune_events(days=30).runs == 0
    owner_client.post(item_url(run, "a", "approve/"))
    age(cancel_run(run=run, by=None))

    prune_events(days=30)

    assert run.events.count() == 2
    assert "owner moved it to “Approved”" in words(owner_client.get(item_url(run, "a")))


def test_a_socket_that_asks_for_deleted_events_is_closed(stage):
    run = stage.api.finished(stage.api.ask("Why?", seats=["opc-analyst"]))
    stage.site.query(f"DELETE FROM engine_event WHERE run_id = '{run['id']}' AND seq < 5 AND seq <> 2")

    assert stage.socket(f"/ws/runs/{run['id']}/").next() == 4410
    assert stage.socket(f"/ws/runs/{run['id']}/?after=4").next()["seq"] == 5
