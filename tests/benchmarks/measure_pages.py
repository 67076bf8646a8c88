"""Each page's processor time and queries, for a new team and for one with a long history.

Run it with `uv run pytest -s tests/benchmarks/measure_pages.py`. The history is 10,000 sessions with 100,000
runs, and a roundtable's run and a company's with 100,000 events each. PostgreSQL's own time is not counted.
"""

import time
from statistics import median

import pytest
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from opc_site.engine.usage.tallying import tally_settled_calls
from tests.benchmarks import history
from tests.engine.scripting import everyone, found, play, write
from tests.support.company import piece
from tests.support.model_server import call
from tests.support.runs import ask, hire, wait_for

pytestmark = pytest.mark.timeout(0)

SESSIONS, EVENTS, ITEMS, LOADS = 10_000, 100_000, 4990, 5


def pages_of(table, board):
    session, item = f"/sessions/{table.session_id}", board.work_items.get(key="a")
    lists = [
        reverse(f"admin:{m._meta.app_label}_{m._meta.model_name}_changelist") for m in admin.site._registry
    ]
    return {
        **{path: path for path in ("/", "/inbox/", "/sessions/", "/sessions/?q=plan", "/usage/")},
        **{path: path for path in ("/agents/", "/agents/a/", "/settings/", "/settings/budget/")},
        "roundtable session": f"{session}/",
        "files": f"{session}/files/",
        "session settings": f"{session}/settings/",
        "timeline": f"/runs/{table.id}/timeline/",
        "turn": f"/turns/{table.turns.order_by('seq').first().id}/",
        "company session": f"/sessions/{board.session_id}/",
        "board": f"/runs/{board.id}/board/",
        "org chart": f"/runs/{board.id}/board/?view=chart",
        "work item": f"/work-items/{item.id}/",
        **{path: path for path in ("/admin/", *sorted(lists), "/admin/engine/run/?status__exact=failed")},
        "admin: runs of a team": f"/admin/engine/run/?team__id__exact={table.team_id}",
        "admin: calls of a team": f"/admin/engine/call/?run__team__id__exact={table.team_id}",
        "admin: runs with a word": "/admin/engine/run/?q=overloaded",
        "admin: runs with a word that none has": "/admin/engine/run/?q=absent",
        "admin: a run's events": f"/admin/engine/event/?q={table.id}",
        "admin: a run": f"/admin/engine/run/{table.id}/change/",
    }


def measure(client, path):
    assert client.get(path).status_code == 200, path
    seconds = []
    for _load in range(LOADS):
        started = time.thread_time()
        client.get(path)
        seconds.append(time.thread_time() - started)
    with CaptureQueriesContext(connection) as queries:
        client.get(path)
    return round(median(seconds) * 1000), len(queries)


@pytest.fixture
def runs(team, roundtable, company, worker, model_server, stranger):
    hire(team, "a", tools=["write_file"])
    plan = call("delegate_work", items=[piece("a", "writer")])
    play(model_server, a=[write("a.txt"), found("Written.")], boss=[plan])
    table = wait_for(everyone(roundtable, "a", "b", write_policy="auto"), "completed")
    board = wait_for(ask(company()), "waiting")
    worker.stop()
    return table, board


def fill(table, board):
    history.add_sessions(table, SESSIONS, list(table.team.agents.all()))
    for run in (table, board):
        history.lengthen(run, EVENTS, table.actions.order_by("seq").first())
    history.add_items(board.work_items.get(key="a"), ITEMS)
    started = time.thread_time()
    tally_settled_calls()
    print(f"\nTallying every call once: {time.thread_time() - started:.1f} s")


def test_pages(runs, operator_client):
    pages = pages_of(*runs)
    small = {name: measure(operator_client, path) for name, path in pages.items()}
    fill(*runs)
    print("| Page | New team, ms | Queries | Long history, ms | Queries |\n|---|---|---|---|---|")
    for name, path in pages.items():
        print("|", " | ".join(map(str, [name, *small[name], *measure(operator_client, path)])), "|")
