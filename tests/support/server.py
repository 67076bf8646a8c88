"""Real OPC processes, on a data folder, a database and a port of their own.

    def test_it(server, model_server):           # `opc serve`, already answering
        run = server.api.finished(server.api.ask("Why?", seats=["opc-analyst"]))

    def test_parts(site):                        # nothing started yet
        web, worker = site.web(), site.worker(workers=2)

Outside pytest: `with ModelServer() as model, Site(model.environment) as site: site.serve()`.
"""

import atexit
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import uuid
from contextlib import closing, suppress
from functools import cache
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest

from tests.support.waiting import eventually

OPC = Path(sys.executable).with_name("opc")
USER, TEAM, PASSWORD = "owner", "acme", "a long test passphrase"
POSTGRESQL = os.environ.get("OPC_TEST_DATABASE_URL", "")
FOREIGN = ("OPC_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "DATABASE_URL", "DJANGO_")


class Site:
    """An installation. Unless it is `empty`, it has the operator USER, who owns TEAM and has `token`."""

    def __init__(self, environment=(), *, empty=False, program=OPC):
        self.folder = Path(tempfile.mkdtemp(prefix="opc-site-"))
        self.home, self.program, self.processes = self.folder / "home", program, []
        self.database = f"opc_site_{uuid.uuid4().hex}"
        template = None if empty else _template()
        self.token = template and template.token
        if template:
            shutil.copytree(template.home, self.home)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)}
        self.environment["OPC_HOME"] = str(self.home)
        if POSTGRESQL:
            _administer(
                f"CREATE DATABASE {self.database} TEMPLATE {template.database if template else 'template0'}"
            )
            self.environment["DATABASE_URL"] = urlsplit(POSTGRESQL)._replace(path=self.database).geturl()
        self.environment.update(environment)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.processes:
            process.kill()
        if POSTGRESQL:
            _administer(f"DROP DATABASE {self.database} WITH (FORCE)")
        shutil.rmtree(self.folder, ignore_errors=True)

    def opc(self, *arguments, input="", **environment):
        """Runs a command to its end, and returns its CompletedProcess."""
        command, environment = [self.program, *arguments], self.environment | environment
        return subprocess.run(
            command,
            env=environment,
            cwd=self.folder,
            input=input,
            capture_output=True,
            text=True,
            timeout=100,
        )

    def start(self, *arguments, port=None, stdin=subprocess.DEVNULL, **environment):
        self.processes.append(Process(self, arguments, port, stdin, environment))
        return self.processes[-1]

    def serve(self, *arguments, workers=1, **environment):
        started = self.start("serve", f"--workers={workers}", *arguments, port=free_port(), **environment)
        return started.ready()

    def web(self, *arguments, **environment):
        return self.start("web", *arguments, port=free_port(), **environment).ready()

    def worker(self, *, workers=1, **environment):
        process = self.start("worker", f"--workers={workers}", **environment)
        process.workers(workers)
        return process

    def query(self, sql):
        if POSTGRESQL:
            with psycopg.connect(self.environment["DATABASE_URL"]) as connection:
                cursor = connection.execute(sql)
                return cursor.fetchall() if cursor.description else []
        with closing(sqlite3.connect(self.home / "opc.sqlite3", timeout=30)) as connection, connection:
            return connection.execute(sql).fetchall()


class Process:
    """A command that is running, in a process group of its own. Its parts are psutil processes."""

    def __init__(self, site, arguments, port, stdin, environment):
        self.site, self.port, self.stdin, self.environment = site, port, stdin, environment
        self.arguments = [*arguments, f"--port={port}"] if port else arguments
        self.url, self.api = f"http://127.0.0.1:{port}", Client(port, site.token)
        self.files = [site.folder / f"{len(site.processes)}.{name}" for name in ("stdout", "stderr")]
        self._launch()

    def _launch(self):
        with self.files[0].open("a") as stdout, self.files[1].open("a") as stderr:
            self.popen = subprocess.Popen(
                [self.site.program, *self.arguments],
                env=self.site.environment | self.environment,
                cwd=self.site.folder,
                stdin=self.stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        self.pid = self.popen.pid

    @property
    def stdout(self):
        return self.files[0].read_text()

    @property
    def stderr(self):
        return self.files[1].read_text()

    def ready(self):
        def healthy():
            assert self.popen.poll() is None, self.stderr
            with suppress(OSError, HTTPException):
                return self.api.request("GET", "/healthz")[0] == 200

        eventually(healthy, timeout=60, what="the server to answer")
        return self

    def parts(self):
        """Every living process in its group, orphans included."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.NoSuchProcess, ProcessLookupError):
                if os.getpgid(process.pid) == self.pid and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def workers(self, count=1):
        """Waits until that many are on shift."""

        def on_shift():
            assert self.popen.poll() is None, self.stderr
            pids = {pid for (pid,) in self.site.query("SELECT pid FROM worker_shift")}
            workers = [part for part in self.parts() if part.pid in pids]
            return len(workers) == count and workers

        return eventually(on_shift, timeout=60, what=f"{count} workers")

    def sentinel(self, workers=1):
        return self.workers(workers)[0].parent()

    def web(self):
        children = psutil.Process(self.pid).children()
        return next(c for c in children if any(s.laddr.port == self.port for s in c.net_connections()))

    def stop(self, number=signal.SIGTERM):
        """Signals the first process alone, and returns its exit code."""
        self.popen.send_signal(number)
        return self.wait()

    def wait(self):
        return self.popen.wait(60)

    def kill(self):
        """`kill -9` of every part at once."""
        if self.parts():
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        self.popen.wait()
        eventually(lambda: not self.parts(), what="every part to end")

    def restart(self):
        """Starts the same command, on the same port, once this one has ended."""
        self.popen.wait(60)
        self._launch()
        return self.ready() if self.port else self


class Client:
    """The JSON API. Paths are relative to /api/v1/. `get` and `post` return the body, and expect success."""

    def __init__(self, port, token):
        self.port, self.token = port, token

    def request(self, method, path, body=None, headers=()):
        """Returns the status and the body, which is parsed if it is JSON."""
        sent = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json", **dict(headers)}
        path = path if path.startswith(("/", "http")) else f"/api/v1/{path}"
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, None if body is None else json.dumps(body), sent)
            reply = connection.getresponse()
            data = reply.read()
        return reply.status, json.loads(data) if "json" in reply.getheader(
            "Content-Type", ""
        ) else data.decode()

    def get(self, path):
        return self._succeed("GET", path)

    def post(self, path, body=None):
        return self._succeed("POST", path, body)

    def ask(self, text, **settings):
        """Starts a roundtable in a new session, and returns the run's id."""
        session = self.post("sessions/", {"mode": "roundtable", **settings})
        return self.post(f"sessions/{session['id']}/messages/", {"text": text})["run"]

    def finished(self, run_id, timeout=30):
        """The run, once it has ended or waits for a person."""

        def settled():
            run = self.get(f"runs/{run_id}/")
            return run["status"] not in ("queued", "running") and run

        return eventually(settled, timeout=timeout, what="the run to end")

    def _succeed(self, method, path, body=None):
        status, reply = self.request(method, path, body)
        assert status < 300, (status, reply)
        return reply


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _administer(sql):
    with psycopg.connect(POSTGRESQL, autocommit=True) as connection:
        connection.execute(sql)


@cache
def _template():
    site = Site(empty=True)
    atexit.register(site.__exit__)
    added = site.opc("adduser", USER, "--team", TEAM, "--operator", OPC_PASSWORD=PASSWORD)
    assert added.returncode == 0, added.stderr
    site.token = site.opc("token", USER, "--team", TEAM).stdout.strip()
    return site


@pytest.fixture
def site(model_server):
    with Site(model_server.environment) as site:
        yield site
        # pytest shows this only if the test failed.
        for process in site.processes:
            print(*process.arguments, process.stderr, file=sys.stderr)


@pytest.fixture
def empty_site(model_server):
    with Site(model_server.environment, empty=True) as site:
        yield site


@pytest.fixture
def server(site):
    return site.serve()
