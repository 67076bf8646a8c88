"""Whatever people, models and workers do, in whatever order, a run is never stuck and its record is whole."""

from contextlib import suppress

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from opc_site.engine.controls import cancel_run, resume_run, retry_run, stop_run
from opc_site.engine.models import Note
from opc_site.engine.steering import respond
from opc_site.errors import Conflict
from tests.engine.scripting import audit, rests, write
from tests.support.model_server import call, default_script, fail, say
from tests.support.runs import ask, hire
from tests.support.waiting import eventually

CONTROLS = {"stop": stop_run, "resume": resume_run, "cancel": cancel_run, "retry": retry_run}
MOVES = [*CONTROLS, "message", "answer", "restart", "step", "rest"]
REPLIES = {
    "well": default_script,
    "slowly": lambda request: default_script(request).after(0.05),
    "writes": lambda request: write("a.txt"),
    "rambles": lambda request: say("Hmm."),
    "asks": lambda request: call("dispatch", mode="clarification", question="Which?"),
    "drops": lambda request: default_script(request).cut(),
    "is down": lambda request: fail(500),
    "refuses": lambda request: fail(401),
}
DECISIONS = {"approval": "approve", "unknown_action": "done", "suspended": "resume", "budget": "raise"}


def newest(session):
    return session.runs.latest("number")


def at_rest(session):
    return eventually(lambda: (run := newest(session)).status not in ("queued", "running") and run)


def answer(run):
    for checkpoint in run.checkpoints.filter(status="pending")[:1]:
        decision = DECISIONS.get(checkpoint.kind, "")
        text, extra = "" if decision else "That one.", {"budget_tokens": 10**6}
        respond(checkpoint=checkpoint, by=None, decision=decision, text=text, extra=extra)


def make(move, session, worker):
    run = newest(session)
    if move in CONTROLS:
        CONTROLS[move](run=run, by=None)
    elif move == "message":
        ask(session, "Also this.")
    elif move == "answer":
        answer(run)
    elif move == "restart":
        worker.stop()
        worker.start()
    elif move == "step":
        eventually(lambda: (now := newest(session)).last_seq != run.last_seq or not now.active_turns)
    else:
        at_rest(session)


@settings(
    max_examples=12,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(
    moves=st.lists(st.sampled_from(MOVES), min_size=6, max_size=14),
    replies=st.lists(st.sampled_from(list(REPLIES)), min_size=4, max_size=12),
    budget=st.sampled_from([3_000, 10**6]),
)
def test_no_order_of_events_leaves_a_run_stuck(
    worker, roundtable, team, model_server, moves, replies, budget
):
    left = list(replies)
    model_server.script = lambda request: REPLIES[left.pop(0) if left else "well"](request)
    for seat in "ab":
        hire(team, seat, tools=["write_file"])
    session = roundtable("a", "b", write_policy="confirm_all", budget_tokens=budget)
    ask(session)
    for move in moves:
        with suppress(Conflict):
            make(move, session, worker)
        audit(newest(session))

    for _ in range(40):
        run = at_rest(session)
        if run.status in ("completed", "cancelled"):
            break
        with suppress(Conflict):
            retry_run(run=run, by=None) if run.status == "failed" else answer(run)
    assert run.status in ("completed", "cancelled")
    for run in session.runs.all():
        rests(run, run.status)
        assert not run.turns.filter(finished_at=None)
        assert "OPC itself" not in str(list(run.events.values("data")))
    assert not Note.objects.filter(run__session=session, read=False).exclude(run__status="cancelled")
