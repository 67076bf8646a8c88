"""Processor time, queries and size of a company's pages, once a run of 500 or 5,000 items has delivered.

Run it with `uv run pytest -s tests/company/pages/measure_pages.py`.
"""

import time
from statistics import median

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.company.pages.reading import item_url
from tests.support.company import piece
from tests.support.model_server import call
from tests.support.runs import ask
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(0)


@pytest.mark.parametrize("count", [500, 5000])
def test_pages(company, worker, model_server, owner_client, count):
    items = [piece(f"k{n}", "writer", depends_on=[f"k{n - 1}"] * bool(n % 5)) for n in range(count)]
    plan = [call("delegate_work", items=items)]
    model_server.script = lambda request: plan.pop() if plan else None
    run = ask(company(session={"budget_tokens": 10**9}))
    eventually(run.checkpoints.exists, timeout=3000)
    board = f"/runs/{run.id}/board/"
    pages = {"session": f"/sessions/{run.session_id}/", "board": board, "search": f"{board}?q=k1"}
    pages |= {"chart": f"{board}?view=chart", "graph": f"{board}?view=graph", "item": item_url(run, "k1")}
    for name, url in pages.items():
        seconds = []
        for _load in range(9):
            with CaptureQueriesContext(connection) as queries:
                started = time.thread_time()
                size = len(owner_client.get(url).content)
                seconds.append(time.thread_time() - started)
        print(
            f"\n{count} {name}: {median(seconds) * 1000:.0f} ms, {len(queries)} queries, {size // 1000} KB",
            end="",
        )
