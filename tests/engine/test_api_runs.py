import json
import threading

import pytest

from opc_site.engine.api.descriptions import describe_run
from opc_site.engine.locking import locked
from opc_site.engine.models import Run
from opc_site.engine.notes import add_note
from opc_site.engine.rows import emit, remove
from opc_site.engine.snapshots import snapshot_of
from tests.support.model_server import call, default_script, fail, say
from tests.support.runs import ask, hire, wait_for
from tests.support.waiting import eventually


def rows(api, path):
    response = api.get(path)
    assert response.status_code == 200, response.content
    return response.json()["results"]


def test_a_question_goes_from_a_new_session_to_an_answer_with_its_receipt(api, team, worker, model_server):
    model_server.script = lambda request: default_script(request).usage(100, 10)
    for slug in ("chair", "a", "b"):
        hire(team, slug)
    session = api.post("sessions/", {"mode": "roundtable", "seats": ["a", "b"], "manager": "chair"}).json()
    sent = api.post(f"sessions/{session['id']}/messages/", {"text": "Which way?"})
    assert sent.status_code == 202
    stored = wait_for(Run.objects.get(id=sent.json()["run"]), "completed")

    run = api.get(f"runs/{stored.id}/").json()
    assert (run["session"], run["status"], run["answer"]) == (session["id"], "completed", "Scripted answer.")
    assert [(seat["agent"], seat["status"]) for seat in run["seats"]] == [
        ("a", "completed"),
        ("b", "completed"),
    ]
    assert run["unverified"] == run["disagreements"] == []
    assert run["usage"] == {"input_tokens": 600, "output_tokens": 60, "cached_tokens": 0, "cost_usd": None}
    assert (run["receipt"]["calls"], run["receipt"]["estimated"], run["receipt"]["caveats"]) == (6, False, [])
    assert json.loads(json.dumps(describe_run(stored))) == run
    assert rows(api, "runs/") == [{name: value for name, value in run.items() if name != "receipt"}]

    participants = rows(api, f"sessions/{session['id']}/participants/")
    assert {each["agent"] for each in participants} == {"chair", "a", "b"}
    turns = rows(api, f"runs/{stored.id}/turns/")
    assert {each["turn"] for each in rows(api, f"runs/{stored.id}/calls/")} == {turn["id"] for turn in turns}
    assert api.get(f"turns/{turns[0]['id']}/").json() == turns[0]
    _system, prompt, reply, *_rest = rows(api, f"turns/{turns[0]['id']}/messages/")
    assert "Which way?" in prompt["text"]
    assert json.loads(reply["calls"][0]["arguments"])["mode"] == "parallel"


def test_the_receipt_names_who_is_missing_and_admits_estimates(api, team, worker, model_server, roundtable):
    hire(team, "b", name="Buyer")
    model_server.script = lambda r: fail(401) if r.model == "b" else default_script(r).no_usage()
    run = wait_for(ask(roundtable("a", "b")), "completed")
    receipt = api.get(f"runs/{run.id}/").json()["receipt"]
    assert (receipt["missing"], receipt["estimated"], receipt["cost_usd"]) == (["b"], True, None)
    assert receipt["caveats"][0].startswith("Buyer is missing from the answer.")


def test_the_receipt_has_what_ran_and_not_what_the_model_claims(api, team, worker, model_server, roundtable):
    hire(team, "chair", tools=["write_file", "read_file"])
    replies = iter(
        [
            call("write_file", path="plan.md", content="one"),
            call("write_file", path="plan.md", content="three"),
            call("read_file", path="absent.md"),
            say("I also wrote report.md."),
        ]
    )
    model_server.script = lambda request: next(replies)
    run = wait_for(ask(roundtable()), "completed")

    receipt = api.get(f"runs/{run.id}/").json()["receipt"]
    assert [(f["path"], f["change"], f["size"]) for f in receipt["files"]] == [("plan.md", "added", 5)]
    assert (receipt["actions"], receipt["unknown_actions"]) == ({"executed": 2, "failed": 1}, [])
    first, _second, read = rows(api, f"runs/{run.id}/actions/")
    assert (first["agent"], first["tool"], first["status"]) == ("chair", "write_file", "executed")
    assert first["arguments"] == {"path": "plan.md", "content": "one"}
    versions = rows(api, f"sessions/{run.session_id}/versions/?run={run.id}")
    assert [(each["agent"], each["size"]) for each in versions] == [("chair", 5), ("chair", 3)]

    run.actions.filter(id=read["id"]).update(status="unknown")
    unknown = api.get(f"runs/{run.id}/").json()["receipt"]["unknown_actions"]
    assert unknown == [{"id": read["id"], "agent": "chair", "tool": "read_file"}]


def test_controls_give_the_run_or_say_why_not(api, roundtable):
    run = ask(roundtable("a"))
    for control, code, status in [
        ("resume", 409, None),
        ("retry", 409, None),
        ("stop", 200, "stopped"),
        ("stop", 200, "stopped"),
        ("resume", 200, "running"),
        ("cancel", 200, "cancelled"),
        ("stop", 409, None),
    ]:
        response = api.post(f"runs/{run.id}/{control}/")
        assert (response.status_code, response.json().get("status")) == (code, status), control
    assert [each["kind"] for each in rows(api, f"runs/{run.id}/checkpoints/")] == ["suspended"]


def test_a_failed_run_can_be_retried(api, worker, model_server, roundtable):
    model_server.script = lambda request: fail(401)
    run = wait_for(ask(roundtable()), "failed")
    model_server.script = default_script
    assert api.post(f"runs/{run.id}/retry/").json()["status"] == "running"
    wait_for(run, "completed")


def test_runs_are_filtered_by_session_and_status(api, roundtable):
    one, other = ask(roundtable("a")), ask(roundtable("a"))
    api.post(f"runs/{one.id}/cancel/")
    for query, expected in {
        "session=&status=": [other, one],
        f"session={other.session_id}": [other],
        "status=cancelled": [one],
        f"session={other.session_id}&status=cancelled": [],
    }.items():
        assert [run["id"] for run in rows(api, f"runs/?{query}")] == [run.id for run in expected]
    assert list(api.get("runs/?status=done").json()) == ["status"]


def test_events_come_in_order_from_any_number_and_across_pages(api, roundtable):
    run = ask(roundtable("a", "b", dispatch="all"))
    seen, path = [], f"runs/{run.id}/events/?after=1&limit=2"
    while path:
        page = api.get(path).json()
        seen, path = seen + page["results"], page["next"]
    assert [event["seq"] for event in seen] == list(range(2, run.last_seq + 1))
    assert set(seen[0]) == {"seq", "type", "data", "at"}
    assert rows(api, f"runs/{run.id}/events/")[0]["type"] == "run.created"
    assert rows(api, f"runs/{run.id}/events/?after={10**30}") == []


@pytest.mark.parametrize("query", ["after=-1", "after=x", "cursor=x", "limit=0"])
def test_a_bad_query_is_refused_by_name(api, roundtable, query):
    response = api.get(f"runs/{ask(roundtable()).id}/events/?{query}")
    assert (response.status_code, list(response.json())) == (400, [query.partition("=")[0]])


def folded(snapshot, events):
    state = json.loads(json.dumps(snapshot["rows"]))
    for event in events:
        state[event["type"].partition(".")[0]].setdefault(event["data"]["id"], {}).update(event["data"])
    return state


def test_a_snapshot_plus_later_events_is_a_fresh_snapshot(api, team, worker, model_server, roundtable):
    released = threading.Event()

    def script(request):
        if request.model == "a" and len(request.messages) == 1:
            return call("write_file", path="a.md", content="a")
        return fail(401) if request.model == "c" else default_script(request).after(released)

    model_server.script = script
    hire(team, "a", tools=["write_file"])
    run = ask(roundtable("a", "b", "c", write_policy="confirm_all"))
    ask(run.session, "And quickly.")
    snapshots = []

    def finished():
        snapshots.append(api.get(f"runs/{run.id}/snapshot/").json())
        released.set()
        for checkpoint in rows(api, "checkpoints/?status=pending"):
            api.post(f"checkpoints/{checkpoint['id']}/respond/", {"decision": "approve"})
        return snapshots[-1]["rows"]["run"][run.id]["status"] == "completed"

    eventually(finished)
    events, fresh = rows(api, f"runs/{run.id}/events/?limit=1000"), snapshots[-1]
    nothing = {"rows": {topic: {} for topic in fresh["rows"]}}
    assert fresh["last_seq"] == len(events)
    assert all(fresh["rows"][topic] for topic in ("note", "action", "checkpoint", "seat", "cross_review"))
    for snapshot in snapshots:
        assert snapshot["rows"] == folded(nothing, events[: snapshot["last_seq"]])
        assert folded(snapshot, events[snapshot["last_seq"] :]) == fresh["rows"]


def test_a_snapshot_is_of_one_moment_though_the_run_changes_while_it_is_read(api, roundtable):
    run = ask(roundtable("a"))
    api.post(f"runs/{run.id}/stop/")
    with locked(run.id) as later:
        remove(add_note(later, text="Soon gone.", by=None))
        emit(later, "remark", {"about": "no row"})
    fresh = api.get(f"runs/{run.id}/snapshot/").json()
    assert (fresh["last_seq"], fresh["rows"]["note"]) == (later.last_seq, {})
    assert vars(snapshot_of(run)) == fresh
