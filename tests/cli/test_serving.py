import os
import re
import signal
import socket
import threading

import psutil
import pytest

from tests.support.model_server import say
from tests.support.waiting import eventually

ALONE = {"manager": "opc-generalist"}


def test_first_start_migrates_and_prints_a_link_that_the_log_never_shows(empty_site):
    server = empty_site.serve("--host=0.0.0.0")
    eventually(lambda: "Model: openai:scripted" in server.stdout)
    path = re.search(rf"{server.url}(/setup/\S+)", server.stdout)[1]

    assert server.api.request("GET", path)[0] == 200
    assert f"OPC_URL=http://{socket.gethostname()}:{server.port}" in server.stdout
    assert server.stderr == ""
    assert empty_site.query("SELECT id FROM teams_team") == []


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)], ids=["SIGTERM", "Ctrl-C"]
)
def test_ending_lets_a_call_finish_and_leaves_no_process(site, server, model_server, send, number):
    ending = threading.Event()
    model_server.script = lambda request: say("In time.").after(ending)
    server.api.ask("Why?", **ALONE)
    eventually(lambda: model_server.active)

    send(server.pid, number)
    eventually(lambda: "Stopping" in server.stderr)
    ending.set()

    assert server.wait() == 0
    assert server.parts() == []
    assert site.query("SELECT text FROM engine_message WHERE role = 'assistant'") == [("In time.",)]
    assert site.query("SELECT id FROM engine_turn WHERE status = 'running'") == []
    assert site.query("SELECT id FROM worker_shift") == []
    assert len(server.stderr.splitlines()) == 1


def test_the_parts_end_when_the_supervisor_alone_is_killed(server):
    server.workers()
    server.stop(signal.SIGKILL)

    eventually(lambda: not server.parts(), timeout=8)
    socket.create_server(("127.0.0.1", server.port)).close()


def test_any_part_that_dies_is_replaced_with_no_orphans(server):
    def others():
        return [part for part in server.sentinel().children() if part not in server.workers()]

    for victim in (server.web, server.sentinel, lambda: others()[0], lambda: others()[1]):
        eventually(lambda: len(server.parts()) == 6 and len(others()) == 2)
        part = victim()
        doomed = [part, *part.children(), *([] if part == server.web() else server.workers())]
        part.kill()

        eventually(lambda doomed=doomed: not set(doomed) & set(server.parts()))
        assert server.api.finished(server.api.ask("Why?", **ALONE))["status"] == "completed"
    assert set(server.parts()) == {psutil.Process(server.pid), *psutil.Process(server.pid).children(True)}


def test_web_and_worker_are_the_two_halves(site):
    web = site.web()
    run_id = web.api.ask("Why?", **ALONE)
    assert web.api.get(f"runs/{run_id}/")["status"] == "queued"
    stalled = site.opc("doctor")
    assert (stalled.returncode, "`opc worker`" in stalled.stdout) == (1, True)

    site.worker(workers=2)

    assert web.api.finished(run_id)["answer"] == "Scripted answer."
    assert re.search(r"ok +workers +2 at work", site.opc("doctor").stdout)
