"""Addresses are only classified here. The only connections are to a loopback server that the test starts."""

import asyncio
import socket

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from django.core.exceptions import ValidationError

from opc_site.teams.addresses import (
    AddressRefused,
    check_url,
    guarded_connector,
    is_public,
    literal,
    resolve_public,
)

PRIVATE = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.9 198.18.0.1 224.0.0.1
    255.255.255.255 168.63.129.16 :: ::1 fe80::1 fe80::1%eth0 fec0::1 fd00::1 ff02::1 2001:db8::1 2001::1
    ::ffff:127.0.0.1 ::ffff:0:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1::
"""
PUBLIC = "8.8.8.8 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::8.8.8.8 2002:808:808::"


def test_private_addresses_are_known_in_every_wrapping():
    assert [address for address in PRIVATE.split() if is_public(address)] == []
    assert [address for address in PUBLIC.split() if not is_public(address)] == []


@pytest.mark.parametrize("host", ["127.1", "2130706433", "0x7f000001", "0177.0.0.1", "127.0.0.1."])
def test_old_spellings_of_an_address_are_read(host):
    assert literal(host) == "127.0.0.1"


@pytest.mark.parametrize(
    "url", ["http://127.0.0.1/", "https://[::1]:8/", "HTTP://LocalHost", "http://0x7f.1"]
)
def test_a_private_url_is_refused_with_the_remedy(url):
    with pytest.raises(ValidationError, match="OPC_ALLOW_HOSTS"):
        check_url(url)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "a.test",
        "ftp://a.test",
        "http://",
        "http://[x",
        "http://a.test:x",
        "http://a\n.test",
        "http://a..test",
    ],
)
def test_a_malformed_url_is_refused(url):
    with pytest.raises(ValidationError, match="starts with http"):
        check_url(url)


def test_credentials_in_a_url_are_refused():
    with pytest.raises(ValidationError, match="password"):
        check_url("https://name:secret@a.test/")


def test_a_name_is_judged_by_all_of_its_addresses_and_passes_with_none(monkeypatch):
    records = {"public.test": ["8.8.8.8"], "mixed.test": ["8.8.8.8", "10.0.0.1"]}

    def getaddrinfo(host, port, **kwargs):
        if host not in records:
            raise socket.gaierror
        return [(0, 0, 0, "", (address, port)) for address in records[host]]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    check_url("https://unknown.test/")
    assert asyncio.run(resolve_public("public.test", 443)) == ["8.8.8.8"]
    with pytest.raises(ValidationError):
        check_url("https://mixed.test/")
    with pytest.raises(AddressRefused):
        asyncio.run(resolve_public("mixed.test", 443))


def test_an_operator_allows_a_host_or_one_of_its_ports(settings):
    settings.OPC_ALLOW_HOSTS = ["localhost", "127.0.0.1:443", "[::1]:81"]
    for url in ["http://LOCALHOST:9/", "https://127.0.0.1/", "http://[::1]:81/"]:
        check_url(url)
    for url in ["http://127.0.0.1/", "http://[::1]:82/"]:
        with pytest.raises(ValidationError):
            check_url(url)


def fetch(host, path="/"):
    """The reply's text or the refusal, and the paths that reached the server."""
    seen = []

    async def handle(request):
        seen.append(request.path)
        if request.path == "/away":
            raise web.HTTPFound(request.url.with_host("localhost").with_path("/"))
        return web.Response(text="hello")

    async def main():
        app = web.Application()
        app.router.add_get("/{path:.*}", handle)
        async with TestServer(app) as server, aiohttp.ClientSession(connector=guarded_connector()) as session:
            try:
                return await (await session.get(f"http://{host}:{server.port}{path}")).text()
            except AddressRefused:
                return "refused"

    return asyncio.run(main()), seen


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "0x7f000001", "2130706433"])
def test_the_connector_never_reaches_a_private_server(host):
    assert fetch(host) == ("refused", [])


def test_the_connector_reaches_an_allowed_host_but_not_where_it_redirects(settings):
    settings.OPC_ALLOW_HOSTS = ["127.0.0.1"]
    assert fetch("127.0.0.1") == ("hello", ["/"])
    assert fetch("127.0.0.1", "/away") == ("refused", ["/away"])
