"""A command that cannot start says why, and what to do, in one line."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured

from opc_site import environment
from tests.support.model_server import fail
from tests.support.server import POSTGRESQL

on_postgresql = pytest.mark.skipif(not POSTGRESQL, reason="It is about machines that share PostgreSQL")


def refusal(done):
    assert (done.returncode, done.stdout) == (1, "")
    [line] = done.stderr.splitlines()
    return line


def test_a_port_in_use(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = refusal(site.opc("serve", f"--port={port}"))

    assert f"Port {port} is already in use" in line
    assert "--port" in line


def test_an_unwritable_data_folder(site):
    line = refusal(site.opc("serve", OPC_HOME=str(site.home / "secret.key" / "below")))

    assert "cannot write to its data folder" in line
    assert "OPC_HOME" in line


def test_a_damaged_database_file(site):
    (site.home / "opc.sqlite3").write_text("Not a database. " * 100)

    assert "not a database" in refusal(site.opc("migrate", DATABASE_URL=""))


def test_an_unreachable_database(site, dead_address):
    address = dead_address.removeprefix("http://")

    line = refusal(site.opc("run", "Why?", DATABASE_URL=f"postgres://opc:hunter2@{address}/opc"))

    assert address in line
    assert "DATABASE_URL" in line
    assert "hunter2" not in line


def test_a_malformed_setting(site):
    assert "OPC_MODEL_CONCURRENCY is 'many'" in refusal(site.opc("serve", OPC_MODEL_CONCURRENCY="many"))


@pytest.mark.parametrize(
    ("read", "values"),
    [
        (lambda name: environment.number(name, 1), ["0", "-1", "1.5"]),
        (lambda name: environment.number(name, 1.0), ["nan", "inf", "soon"]),
        (environment.flag, ["perhaps"]),
        (environment.origin, ["opc.example.com", "https://", "https://a/b", "http://a:port", "http://[::"]),
        (
            environment.postgresql,
            ["mysql://u:hunter2@a/b", "postgres://u:hunter2@a", "postgres://u:hunter2/@a/b"],
        ),
    ],
)
def test_each_kind_of_setting_is_checked(monkeypatch, read, values):
    for value in values:
        monkeypatch.setenv("OPC_SETTING", value)
        with pytest.raises(ImproperlyConfigured, match="OPC_SETTING") as refused:
            read("OPC_SETTING")
        assert "hunter2" not in str(refused.value)


@on_postgresql
def test_a_secret_key_that_differs_from_the_other_machines(site):
    site.worker()

    assert "OPC_SECRET_KEY" in refusal(site.opc("worker", OPC_SECRET_KEY="another machine's"))


@on_postgresql
def test_a_worker_does_not_upgrade_shared_tables(site):
    site.query("DELETE FROM django_migrations WHERE app = 'sessions'")

    assert "`opc migrate`" in refusal(site.opc("worker"))


def test_doctor_makes_one_real_call_and_reports_its_refusal(site, model_server):
    model_server.script = lambda request: fail(401, "Incorrect key")

    done = site.opc("doctor")

    findings = {line.split()[1]: line for line in done.stdout.splitlines()}
    assert (done.returncode, list(findings)) == (1, ["database", "workers", "model", "sandbox", "agents"])
    assert findings["database"].startswith("ok")
    assert findings["model"].startswith("problem")
    assert "OPENAI_API_KEY" in findings["model"]
    assert len(model_server.requests) == 1


def test_help_needs_no_data_folder_and_manage_py_has_the_same_commands(site):
    listed = site.opc("--help", OPC_HOME=str(site.home / "secret.key" / "below")).stdout
    manage = [sys.executable, Path(__file__).parents[2] / "manage.py", "help", "--commands"]
    managed = subprocess.run(manage, env=site.environment, capture_output=True, text=True).stdout.split()

    commands = {line.split()[0] for line in listed.splitlines() if line.startswith("  ")}
    assert (
        {"serve", "run", "adduser", "token", "doctor", "migrate", "web", "worker"} <= commands <= {*managed}
    )
