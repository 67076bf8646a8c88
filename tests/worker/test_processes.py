"""A real worker process, killed or put under strain."""

import re
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.engine.scripting import NEVER, asked, nth_request, play, results_in
from tests.support.model_server import call, say
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("sandbox")


def session_of(api, agent, *tools):
    api.post("agents/", {"slug": agent, "instructions": "Work.", "model": f"openai:{agent}", "tools": tools})
    return api.post("sessions/", {"mode": "roundtable", "manager": agent})["id"]


def start(api, session):
    return api.post(f"sessions/{session}/messages/", {"text": "Go."})["run"]


def statuses(api, run):
    return [action["status"] for action in api.get(f"runs/{run}/actions/")["results"]]


def workspace(server, session):
    return server.site.home / "workspaces" / session


def upload(server, session, name, content):
    head = f'--edge\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
    headers = {
        "Authorization": f"Bearer {server.site.token}",
        "Content-Type": "multipart/form-data; boundary=edge",
    }
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        body = b"".join([head.encode(), content, b"\r\n--edge--\r\n"])
        connection.request("POST", f"/api/v1/sessions/{session}/files/", body, headers)
        assert connection.getresponse().status == 201


def peak_memory(process):
    return int(re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024


def test_killing_the_worker_around_a_write_never_runs_it_twice(server, model_server):
    api, append = server.api, call("run_shell", command="echo ran >> log")
    play(
        model_server,
        before=[append.after(NEVER), append],
        during=[call("run_shell", command="echo ran >> log; sleep 600")],
        after=[append, say("Slow").after(NEVER)],
    )
    sessions = {moment: session_of(api, moment, "run_shell") for moment in ("before", "during", "after")}
    runs = {moment: start(api, session) for moment, session in sessions.items()}
    logs = {moment: workspace(server, session) / "log" for moment, session in sessions.items()}
    nth_request(model_server, "before")
    nth_request(model_server, "after", 2)
    eventually(lambda: logs["during"].exists() and logs["during"].read_text())
    server.workers()[0].kill()

    assert [api.finished(run)["status"] for run in runs.values()] == ["completed", "waiting", "completed"]
    assert statuses(api, runs["during"]) == ["unknown"]
    [checkpoint] = api.get("checkpoints/?status=pending")["results"]
    assert (checkpoint["run"], checkpoint["kind"]) == (runs["during"], "unknown_action")
    api.post(f"checkpoints/{checkpoint['id']}/respond/", {"decision": "done"})

    for moment, run in runs.items():
        assert api.finished(run)["status"] == "completed"
        assert (statuses(api, run), logs[moment].read_text()) == (["executed"], "ran\n")
    assert [len(asked(model_server, moment)) for moment in runs] == [3, 2, 3]
    assert server.site.query("SELECT reserved_tokens FROM engine_teambudget") == [(0,)]


def test_huge_and_unruly_work_stalls_no_other_run_and_stays_in_bounds(server, model_server):
    api, [worker] = server.api, server.workers()
    assert api.finished(start(api, session_of(api, "warm")))["status"] == "completed"
    resting = peak = worker.memory_info().rss
    flood = "yes 'a line of output' | head -c 50000000; until [ -e go ]; do sleep 0.02; done"
    play(
        model_server,
        heavy=[
            call("run_shell", command=flood),
            call("run_shell", command=r"printf 'caf\xe9 \x00\xff end'"),
            call("run_shell", command="sleep 600 & echo left"),
            call("read_file", path="big.txt"),
        ],
    )
    session = session_of(api, "heavy", "run_shell", "read_file")
    run = start(api, session)
    nth_request(model_server, "heavy")
    web_peak = peak_memory(server.web())
    upload(server, session, "big.txt", b"a line of some file\n" * 5_000_000)
    assert peak_memory(server.web()) - web_peak < 40 * 2**20
    assert (workspace(server, session) / "big.txt").stat().st_size == 100_000_000
    assert api.finished(start(api, session_of(api, "light")))["status"] == "completed"
    assert statuses(api, run) == ["running"]
    (workspace(server, session) / "go").touch()

    def ended():
        nonlocal peak
        peak = max(peak, worker.memory_info().rss)
        return len(asked(model_server, "heavy")) == 5

    eventually(ended, timeout=60)
    assert api.finished(run)["status"] == "completed"
    assert statuses(api, run) == ["executed"] * 4
    results = results_in(asked(model_server, "heavy")[-1])
    assert max(len(result.encode()) for result in results) <= 50_000
    assert "caf" in results[1] and " end" in results[1]
    assert "a line of some file" in results[3]
    assert peak - resting < 40 * 2**20
    assert not worker.children(recursive=True)
