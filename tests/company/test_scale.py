"""The cost of an item does not depend on the size of its board."""

import threading

import pytest
from django.db.backends.utils import CursorWrapper
from django.db.models import Model

from company.editing import edit_item, set_phase
from opc_site.engine.controls import cancel_run, resume_run, stop_run
from tests.company.staging import DEEP, NEVER, delegate, needs, submit
from tests.support.company import FLAT, piece
from tests.support.waiting import eventually

LIMITED = FLAT | {"writer": {"reports_to": "boss", "max_parallel": 2}}
SHAPES = {
    "flat": lambda keys: (keys, FLAT),
    "chained": lambda keys: ([keys[0], *map(needs, keys[1:], keys)], FLAT),
    "limited": lambda keys: (keys, LIMITED),
    "gathered": lambda keys: ([*keys[1:], needs(keys[0], *keys[1:])], FLAT),
}


def keys(count):
    return [f"k{number}" for number in range(count)]


@pytest.fixture
def cost(monkeypatch):
    """Counts the statements of each thread, and the rows that it reads into models."""
    seen, execute, from_db = [], CursorWrapper._execute_with_wrappers, Model.from_db.__func__

    def counted(what, function):
        def wrapper(*arguments, **options):
            seen.append((what, threading.current_thread().name))
            return function(*arguments, **options)

        return wrapper

    monkeypatch.setattr(CursorWrapper, "_execute_with_wrappers", counted("statements", execute))
    monkeypatch.setattr(Model, "from_db", classmethod(counted("rows", from_db)))

    def measure(thread, action):
        seen.clear()
        action()
        return seen.count(("statements", thread)), seen.count(("rows", thread))

    return measure


@pytest.mark.parametrize("shape", ["flat", "chained", "limited"])
def test_statements_and_rows_for_each_item_do_not_grow_from_20_to_200_items(firm, cost, shape):
    def per_item(count):
        items, roles = SHAPES[shape](keys(count))

        def deliver():
            run = firm.play(*items, roles=roles, slug=f"org-{count}")
            eventually(run.checkpoints.exists, timeout=100)

        spent = cost("opc-store", deliver)
        assert firm.run.work_items.filter(kind="work", phase="approved").count() == count
        return [each / count for each in spent]

    for small, large in zip(per_item(20), per_item(200), strict=True):
        # Commits are grouped as replies happen to arrive, so the counts vary a little.
        assert large <= small * 1.25


@pytest.mark.parametrize("shape", ["flat", "chained"])
def test_steering_a_board_takes_no_statement_for_each_item(firm, owner, cost, shape):
    items, _roles = SHAPES[shape](keys(200))
    items = [(piece(each, "") if isinstance(each, str) else each) | {"role": "coder"} for each in items]
    script = {"m": [delegate(*items)], **{key: [submit().after(NEVER)] for key in keys(200)}}
    run, by = firm.play(piece("m", "lead"), script=script, roles=DEEP), owner.user
    firm.request("k0")
    firm.worker.stop()
    for step in (
        lambda: stop_run(run=run, by=by),
        lambda: resume_run(run=run, by=by),
        lambda: set_phase(item=firm.item("k0"), phase="failed", by=by),
        lambda: edit_item(item=firm.item("m"), changes={"title": "New"}, by=by),
        lambda: firm.say("Differently."),
        lambda: cancel_run(run=run, by=by),
    ):
        assert cost("MainThread", step)[0] < len(items)
