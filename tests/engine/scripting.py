"""Scripts by agent, and the checks that every run must pass once it has come to rest."""

import threading

from django.db.models import Sum

from opc_site.engine.locking import batched
from opc_site.engine.models import ACTIVE, Run, TeamBudget
from opc_site.engine.steering import respond
from opc_site.tools.workspace import Workspace
from tests.support.model_server import call
from tests.support.runs import ask, hire, pending, wait_for
from tests.support.waiting import eventually

NEVER = threading.Event()


def play(server, **replies):
    """Each agent gives its replies in order, and then the default ones. None is the default one too."""
    left = {agent: list(each) for agent, each in replies.items()}
    server.script = lambda request: left[request.model].pop(0) if left.get(request.model) else None


def asked(server, agent):
    return [request for request in server.requests if request.model == agent]


def nth_request(server, agent, number=1):
    """Waits for it."""
    return eventually(lambda: asked(server, agent)[number - 1 :], what=f"request {number} of {agent}")[0]


def results_in(request):
    return [message["content"] for message in request.messages if message["role"] == "tool"]


def plan(mode, *seats):
    return call("dispatch", mode=mode, assignments=[{"agent": s, "goal": f"Goal of {s}."} for s in seats])


def found(summary, **more):
    return call("submit_findings", summary=summary, **more)


def write(path, content="text"):
    return call("write_file", path=path, content=content)


def alone(roundtable, team, *tools, slug="solo", **settings):
    """Starts a run of one agent with these tools."""
    hire(team, slug, tools=list(tools))
    return ask(roundtable(manager=slug, **settings))


def everyone(roundtable, *seats, **settings):
    """Starts a run in which every seat answers at once, and the chair sums up."""
    return ask(roundtable(*seats, **{"dispatch": "all", "cross_review": False, **settings}))


def decide(run, kind, decision="", text="", **extra):
    checkpoint = pending(run, kind)
    return respond(checkpoint=checkpoint, by=run.created_by, decision=decision, text=text, extra=extra)


def folder(run):
    return Workspace(run.session_id).root


def column(rows, *names):
    return list(rows.order_by("seq").values_list(*names, flat=len(names) == 1))


def seats(run):
    return dict(column(run.assignments, "agent__slug", "status"))


def rests(run, status="completed"):
    """Waits until the run has this status and no worker is at it, and audits it."""
    wait_for(run, status)
    eventually(lambda: not run.turns.filter(status="running"), what="the workers to let go")
    eventually(lambda: not run.turns.filter(reserved_tokens__gt=0), what="the calls to be settled")
    run.refresh_from_db()
    audit(run)
    assert (run.status, run.active_turns, run.reserved_tokens, run.reserved_usd) == (status, 0, 0, 0)
    return run


def audit(run):
    """What holds after every commit."""
    with batched() as batch:
        run = batch.run(run.id)
        events = column(run.events, "seq", "data")
        assert [seq for seq, _ in events] == list(range(1, run.last_seq + 1))
        replayed = {}
        for _, data in events:
            replayed.setdefault(data["id"], {}).update(data)
        tables = (run.turns, run.actions, run.checkpoints, run.calls, run.notes, run.assignments)
        for row in [run, *(row for rows in tables for row in rows.all())]:
            assert replayed[row.id] == row.values(row.public)

        assert run.active_turns == run.turns.filter(status__in=ACTIVE).count()
        assert run.reserved_tokens == total(run.turns.exclude(provider=""), "reserved_tokens")
        assert not run.turns.exclude(provider="").exclude(status="running")
        assert run.input_tokens == total(run.calls, "input_tokens")
        assert run.output_tokens == total(run.calls, "output_tokens")
        batch.budget(run.team_id)
        held = total(Run.objects.filter(team=run.team_id), "reserved_tokens")
        assert TeamBudget.objects.get(team=run.team_id).reserved_tokens == held

        waits = column(run.checkpoints.filter(status="pending"), "kind", "subject")
        assert len(waits) == len(set(waits))
        assert (("suspended", run.id) in waits) == (run.status == "stopped")
        assert bool(run.active_turns or waits) if run.is_live else not waits
        assert "nothing left to do" not in run.error


def total(rows, name):
    return rows.aggregate(total=Sum(name, default=0))["total"]
