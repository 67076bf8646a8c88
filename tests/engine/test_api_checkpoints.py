import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection

from opc_site.engine.models import Run, Session
from tests.support.api import api_for
from tests.support.model_server import call, say
from tests.support.runs import ask, hire, pending, wait_for


def at_once(*requests):
    start = threading.Barrier(len(requests))

    def send(request):
        try:
            start.wait()
            return request()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(send, requests))


@pytest.fixture
def approval(team, worker, model_server, roundtable):
    hire(team, "chair", tools=["write_file"])
    write = call("write_file", path="a.md", content="text")
    model_server.script = lambda request: say("Done.") if request.messages[-1]["role"] == "tool" else write
    return pending(ask(roundtable(write_policy="confirm_all")), "approval")


def test_an_approval_shows_what_will_run_and_takes_only_its_choices(api, approval):
    [shown] = api.get("checkpoints/?status=pending").json()["results"]
    assert (shown["run"], shown["choices"]) == (approval.run_id, ["approve", "always", "reject"])
    assert (shown["tool"], shown["arguments"]) == ("write_file", {"path": "a.md", "content": "text"})
    assert api.get(f"checkpoints/{approval.id}/").json() == shown
    path = f"checkpoints/{approval.id}/respond/"
    assert list(api.post(path, {"decision": "maybe"}).json()) == ["decision"]
    closed = api.post(path, {"decision": "reject", "text": "No."}).json()
    assert (closed["status"], closed["answered_by"], closed["text"]) == ("resolved", "owner", "No.")
    assert api.get("checkpoints/?status=pending").json()["results"] == []


def test_of_two_people_who_answer_at_once_one_is_too_late(approval, owner, member):
    path = f"checkpoints/{approval.id}/respond/"
    answers = [partial(api_for(who).post, path, {"decision": "approve"}) for who in (owner, member)]
    assert sorted(response.status_code for response in at_once(*answers)) == [200, 409]
    assert wait_for(approval.run, "completed").file_versions.count() == 1


def test_always_allowing_is_listed_and_can_be_revoked(api, approval):
    api.post(f"checkpoints/{approval.id}/respond/", {"decision": "always"})
    session = wait_for(approval.run, "completed").session
    [allowance] = api.get(f"sessions/{session.id}/allowances/").json()["results"]
    assert (allowance["tool"], allowance["granted_by"]) == ("write_file", "owner")
    assert api.delete(f"sessions/{session.id}/allowances/{allowance['id']}/").status_code == 204
    pending(ask(session), "approval")


def test_a_runs_budget_is_raised_in_the_response(api, worker, roundtable):
    run = ask(roundtable(budget_tokens=10))
    path = f"checkpoints/{pending(run, 'budget').id}/respond/"
    for bad in ({}, {"budget_tokens": "lots"}):
        assert list(api.post(path, {"decision": "raise", **bad}).json()) == ["budget_tokens"]
    assert api.post(path, {"decision": "raise", "budget_tokens": 90_000}).status_code == 200
    assert wait_for(run, "completed").budget_tokens == 90_000


def test_only_an_owner_raises_the_teams_budget_and_waiting_runs_go_on(api, member, worker, roundtable):
    assert api.put("team/budget/", {"budget_tokens": 10, "budget_usd": 2.5}).status_code == 200
    run, lesser = ask(roundtable()), api_for(member)
    raising = {"decision": "raise", "budget_tokens": 90_000}
    assert lesser.post(f"checkpoints/{pending(run, 'budget').id}/respond/", raising).status_code == 403
    assert lesser.patch("team/budget/", raising).status_code == 403
    assert api.patch("team/budget/", {"budget_tokens": None}).status_code == 200
    wait_for(run, "completed")
    budget = lesser.get("team/budget/").json()
    assert (budget["budget_tokens"], budget["budget_usd"]) == (None, 2.5)
    assert budget["spent_tokens"] == run.input_tokens + run.output_tokens


@pytest.mark.parametrize(("key", "notes"), [({"HTTP_IDEMPOTENCY_KEY": "k"}, 0), ({}, 3)])
def test_messages_sent_at_once_start_one_run(transactional_db, owner, roundtable, key, notes):
    path = f"sessions/{roundtable().id}/messages/"
    replies = at_once(*(partial(api_for(owner).post, path, {"text": "Go."}, **key) for _ in range(4)))
    run = Run.objects.get()
    assert [reply.json() for reply in replies] == [{"run": run.id}] * 4
    assert run.notes.count() == notes


def test_a_repeated_key_creates_one_session(api, team):
    body = {"mode": "roundtable", "manager": hire(team, "chair").slug}
    first, second = (api.post("sessions/", body, HTTP_IDEMPOTENCY_KEY="k").json() for _ in range(2))
    assert first["id"] == second["id"] == Session.objects.get().id
