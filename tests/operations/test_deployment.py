"""The files in deploy/, with only their ports and paths changed."""

import asyncio
import json
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

import aiohttp

from tests.support.needs import need
from tests.support.server import OPC, PASSWORD, USER, free_port
from tests.support.waiting import eventually

DEPLOY = Path(__file__).parents[2] / "deploy"
NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
CERTIFY = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost "
    "-addext subjectAltName=DNS:localhost -keyout privkey.pem -out fullchain.pem"
)


@contextmanager
def nginx(folder, port, upstream):
    subprocess.run(CERTIFY.split(), cwd=folder, check=True, capture_output=True)
    text = (DEPLOY / "nginx.conf").read_text()
    for theirs, ours in {
        "/etc/letsencrypt/live/opc.example.com": folder,
        "/var/log/nginx": folder,
        "opc.example.com": "localhost",
        ":8000": f":{upstream}",
        "listen 80": f"listen 127.0.0.1:{free_port()}",
        "listen 443": f"listen 127.0.0.1:{port}",
    }.items():
        text = text.replace(theirs, str(ours))
    spools = "".join(f"{n}_temp_path {folder};" for n in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ {spools}\n{text} }}"
    (folder / "nginx.conf").write_text(main)
    with subprocess.Popen([NGINX, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:

        def listens():
            assert process.poll() is None
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            eventually(listens)
            yield ssl.create_default_context(cafile=folder / "fullchain.pem")
        finally:
            process.kill()


async def visit(url, trust, run_id):
    """As a browser does: it signs in, uploads, and follows a run by its cookie."""
    async with aiohttp.ClientSession(url, connector=aiohttp.TCPConnector(ssl=trust)) as browser:
        token = (await browser.get("/sign-in/")).cookies["csrftoken"].value
        form = {"username": USER, "password": PASSWORD, "csrfmiddlewaretoken": token}
        home = await browser.post("/sign-in/", data=form, headers={"Origin": url})
        assert (home.status, home.url.path) == (200, "/") and "Strict-Transport-Security" in home.headers
        too_large = await browser.post("/sign-in/", data={"text": "x" * 9_000_000})
        assert too_large.status in (403, 413) and "nginx" not in await too_large.text()
        await browser.get(f"/join/{'s' * 32}/")
        async with browser.ws_connect(f"/ws/runs/{run_id}/", origin=url) as events:
            while (await events.receive_json(timeout=60))["type"] != "run.completed":
                pass


def test_behind_nginx_pages_and_sockets_work_and_the_log_follows_a_run(site, tmp_path):
    need(NGINX, "nginx is not installed")
    url = f"https://localhost:{(port := free_port())}"
    site.environment |= {"OPC_URL": url, "OPC_LOG_FORMAT": "json", "OPC_LOG_LEVEL": "info"}
    check = site.start("check", "--deploy", "--fail-level=WARNING")
    server = site.serve()
    assert server.api.request("GET", "agents/")[0] == 301
    request = server.api.request
    server.api.request = lambda *arguments: request(*arguments, headers={"X-Forwarded-Proto": "https"})
    run_id = server.api.ask("A private question?", seats=["opc-analyst"])

    with nginx(tmp_path, port, server.port) as trust:
        asyncio.run(visit(url, trust, run_id))

    assert check.wait() == 0, check.stderr
    accessed = (tmp_path / "opc.log").read_text()
    assert "/sign-in/" in accessed and "/join/" not in accessed
    eventually(lambda: "run.completed" in server.stderr)
    lines = [line for line in map(json.loads, server.stderr.splitlines()) if line.get("run") == run_id]
    assert {"run.created", "turn.completed", "call.created"} <= {line["message"] for line in lines}
    assert "private" not in server.stderr


def test_systemd_accepts_the_units(tmp_path):
    need(shutil.which("systemd-analyze"), "systemd is not installed")
    for unit in (DEPLOY / "systemd").iterdir():
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/opc/.venv/bin/opc", str(OPC)))
    done = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True)
    assert done.returncode == 0 and "opc" not in done.stderr, done.stderr
