"""Real processes die or freeze in the middle of a roundtable."""

import sqlite3
import threading
from collections import Counter
from contextlib import closing

import psutil
import pytest

from tests.support.model_server import default_script
from tests.support.server import POSTGRESQL
from tests.support.waiting import eventually

SEATS = ["opc-analyst", "opc-skeptic", "opc-strategist"]


@pytest.fixture
def halfway(model_server):
    """Starts a roundtable, and waits until two seats have finished and the third is in mid-reply."""
    model_server.release = threading.Event()

    def script(request):
        third = "submit_findings" in request.tools and len(model_server.offered("submit_findings")) == 3
        return default_script(request).after(model_server.release if third else None)

    def start(server):
        model_server.script = script
        run_id = server.api.ask("Should we?", seats=SEATS, manager="opc-moderator")

        def statuses():
            return sorted(seat["status"] for seat in server.api.get(f"runs/{run_id}/")["seats"])

        eventually(lambda: statuses() == ["completed", "completed", "running"] and model_server.active)
        return run_id

    return start


def assert_only_the_cut_call_was_repeated(run, model_server):
    assert (run["status"], run["partial_failure"]) == ("completed", False)
    results = ("dispatch", "submit_findings", "submit_cross_review")
    kinds = Counter(next((n for n in results if n in r.tools), "answer") for r in model_server.requests)
    assert kinds == {"dispatch": 1, "submit_findings": 4, "submit_cross_review": 3, "answer": 1}
    cut, again = model_server.offered("submit_findings")[2:]
    assert cut.aborted
    assert again.body == cut.body


def test_a_run_outlives_kill_9_of_its_worker(server, model_server, halfway):
    run_id = halfway(server)

    server.workers()[0].kill()

    assert_only_the_cut_call_was_repeated(server.api.finished(run_id, timeout=10), model_server)


def test_a_run_outlives_kill_9_of_the_whole_server(server, model_server, halfway):
    run_id = halfway(server)

    server.kill()
    server.restart()

    assert_only_the_cut_call_was_repeated(server.api.finished(run_id, timeout=10), model_server)


def test_a_lone_frozen_worker_is_killed_and_replaced(site, model_server, halfway):
    server = site.serve(OPC_LEASE_SECONDS="2")
    run_id = halfway(server)
    [frozen] = server.workers()

    frozen.suspend()

    assert_only_the_cut_call_was_repeated(server.api.finished(run_id), model_server)
    assert frozen not in server.parts()


def test_a_worker_that_wakes_after_its_lease_changes_nothing(site, model_server, halfway):
    web, sleeper = site.web(), site.worker(OPC_LEASE_SECONDS="2")
    run_id = halfway(web)
    [frozen] = sleeper.workers()
    # With its sentinel frozen too, as on a machine that sleeps, nothing kills it.
    asleep = [sleeper.sentinel(), frozen]
    while not freeze_between_transactions(site, asleep):
        pass
    other = site.worker()
    finished = web.api.finished(run_id)
    other.stop()

    model_server.release.set()
    for part in asleep:
        part.resume()

    assert web.api.finished(web.api.ask("Again?", manager="opc-generalist"))["status"] == "completed"
    assert sleeper.workers() == [frozen]
    assert finished["status"] == "completed"
    assert web.api.get(f"runs/{run_id}/") == finished


def freeze_between_transactions(site, parts):
    for part in parts:
        part.suspend()
    eventually(lambda: parts[-1].status() == psutil.STATUS_STOPPED)
    if POSTGRESQL:
        return True
    try:
        with closing(sqlite3.connect(site.home / "opc.sqlite3", timeout=0.2)) as connection:
            connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError:
        parts[-1].resume()
        return False
    return True
