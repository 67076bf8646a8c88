import asyncio
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from opc_site.tools.registry import load_tools
from opc_site.tools.tool import Caller


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        target = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(
            SimpleNamespace(
                method=self.command,
                path=target.path,
                query=parse_qs(target.query),
                headers=self.headers,
                body=body,
            )
        )
        status, headers, content = self.server.pages[target.path]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            for chunk in [content] if isinstance(content, bytes) else content:
                self.wfile.write(chunk)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.requests = {}, []
        self.host = f"127.0.0.1:{self.server_port}"

    def page(self, path, content=b"", kind="text/plain", *, status=200, **headers):
        """Serves text, bytes or chunks of bytes at `path`, and gives its URL."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()} | {"Content-Type": kind}
        self.pages[path] = status, headers, content.encode() if isinstance(content, str) else content
        return f"http://{self.host}{path}"


@contextmanager
def serving():
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=[0.01]).start()
        yield site
        site.shutdown()


@pytest.fixture
def site(settings):
    with serving() as site:
        settings.OPC_ALLOW_HOSTS = [site.host]
        yield site


@pytest.fixture
def private_site():
    """One that no operator has allowed."""
    with serving() as site:
        yield site


@pytest.fixture
def use(team):
    def use(name, **arguments):
        tool = load_tools(team.id, [name]).known[name]
        return asyncio.run(tool.run(Caller(team.id, "session", "thread", "agent", "action"), arguments))

    return use
