"""Processor time for each item, and for the longest transaction, on boards of 500 and 5,000 items.

Run it with `uv run pytest -s tests/company/measure_scale.py`.
"""

import time
from itertools import pairwise

import pytest

from company.editing import set_phase
from opc_site.engine.controls import cancel_run, resume_run, stop_run
from opc_site.worker.presence import Presence
from opc_site.worker.store import Store
from tests.company.staging import NEVER, scene_of, submit
from tests.company.test_scale import SHAPES, keys
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(0)
BUDGET = {"budget_tokens": 10**9}


@pytest.fixture
def figures(monkeypatch):
    transactions, renewals, commit, renew = [], [], Store._commit, Presence.renew

    def timed(store, errands):
        started = time.thread_time()
        commit(store, errands)
        transactions.append(time.thread_time() - started)

    monkeypatch.setattr(Store, "_commit", timed)
    monkeypatch.setattr(Presence, "renew", lambda self: (renewals.append(time.monotonic()), renew(self)))

    def report(name, count):
        gap = max((after - before for before, after in pairwise(renewals)), default=0)
        print(
            f"\n{name}, {count}: {sum(transactions) / count * 1000:.1f} ms an item on the database thread, "
            f"longest transaction {max(transactions):.2f} s, lease renewed after {gap:.1f} s at most"
        )

    return report


@pytest.mark.parametrize("count", [500, 5000])
@pytest.mark.parametrize("shape", SHAPES)
def test_to_the_delivery(firm, figures, shape, count):
    items, roles = SHAPES[shape](keys(count))
    run = firm.play(*items, roles=roles, session=BUDGET)
    eventually(run.checkpoints.exists, timeout=3000)
    assert run.work_items.filter(kind="work", phase="approved").count() == count
    figures(shape, count)


@pytest.mark.parametrize("shape", ["flat", "chained"])
def test_steering(firm, figures, owner, shape):
    run, by = firm.play(*SHAPES[shape](keys(5000))[0], session=BUDGET), owner.user
    scripted = firm.server.script
    firm.server.script = lambda request: (
        submit().after(NEVER) if scene_of(request).startswith("k") else scripted(request)
    )
    eventually(run.work_items.filter(key="k0", phase="running").exists, timeout=100)
    for name, step in {
        "stop": lambda: stop_run(run=run, by=by),
        "resume": lambda: resume_run(run=run, by=by),
        "directive": lambda: firm.say("Differently."),
        "failure of the first item": lambda: set_phase(item=firm.item("k0"), phase="failed", by=by),
        "cancel": lambda: cancel_run(run=run, by=by),
    }.items():
        # Lets the worker catch up with the step before.
        time.sleep(10)
        started = time.thread_time()
        step()
        print(f"\n{name}: {time.thread_time() - started:.2f} s", end="")
    figures(f"steering, {shape}", 5000)
