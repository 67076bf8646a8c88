"""What only a real process shows: settings from the environment, static files under ASGI, and the log."""

import hashlib
import re
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tests.support.server import Site
from tests.support.waiting import eventually

PROXIED = {"Host": "opc.example.com", "X-Forwarded-Proto": "https"}


@pytest.fixture(scope="module")
def web():
    with Site({"OPC_URL": "https://opc.example.com"}) as site:
        yield site.web()


def get(web, path, headers=PROXIED):
    with closing(HTTPConnection("127.0.0.1", web.port, timeout=30)) as connection:
        connection.request("GET", path, headers=headers)
        reply = connection.getresponse()
        return reply, reply.read()


def test_https_address_makes_cookies_secure_behind_the_proxy(web):
    reply, _ = get(web, "/sign-in/")
    assert "Secure" in reply.getheader("Set-Cookie")
    assert "max-age" in reply.getheader("Strict-Transport-Security")


def test_static_files_are_kept_for_good_only_at_an_address_that_names_their_content(web):
    assets = re.findall(r'"(/static/[^"?]+)\?v=(\w+)"', get(web, "/sign-in/")[1].decode())
    assert len(assets) > 5
    for path, version in assets:
        reply, body = get(web, f"{path}?v={version}")
        assert hashlib.sha256(body).hexdigest().startswith(version)
        assert "immutable" in reply.getheader("Cache-Control")
    reply, _ = get(web, f"{path}?v=earlier")
    assert reply.getheader("Cache-Control") == "no-cache"
    assert get(web, path, PROXIED | {"If-None-Match": reply.getheader("ETag")})[0].status == 304
    assert "Warning" not in web.stderr


def test_fault_is_logged_without_the_one_time_link_and_not_shown(web):
    secret = "s" * 32
    web.site.query("DROP TABLE teams_invitation")
    reply, body = get(web, f"/join/{secret}/")
    assert reply.status == 500 and b"Something went wrong" in body and b"teams_invitation" not in body
    eventually(lambda: "teams_invitation" in web.stderr)
    assert secret not in web.stderr + web.stdout
