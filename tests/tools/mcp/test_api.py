import json

import pytest
from django.db import connection

from opc_site.tools.mcp import services
from opc_site.tools.models import McpServer
from tests.support.api import api_for

SECRET = "hunter2-hunter2"


def test_an_owner_registers_changes_and_deletes_a_url(api, sample_url):
    created = api.post("mcp-servers/", {"slug": "sample", "url": sample_url})
    assert created.status_code == 201
    assert "sample__echo" in created.json()["tools"]
    assert (created.json()["trusted"], created.json()["error"]) == (False, "")
    assert api.post("mcp-servers/", {"slug": "sample", "url": sample_url}).status_code == 400
    assert api.patch("mcp-servers/sample/", {"slug": "renamed"}).status_code == 400
    assert api.patch("mcp-servers/sample/", {"trusted": True}).json()["url"] == sample_url
    assert [row["trusted"] for row in api.get("mcp-servers/").json()["results"]] == [True]
    assert api.post("mcp-servers/sample/refresh/").json()["checked_at"] > created.json()["checked_at"]
    assert api.delete("mcp-servers/sample/").status_code == 204
    assert api.get("mcp-servers/sample/").status_code == 404


def test_a_server_that_is_down_is_saved_with_the_reason(api, dead_url):
    created = api.post("mcp-servers/", {"slug": "down", "url": dead_url})
    assert (created.status_code, created.json()["tools"]) == (201, [])
    assert "No connection" in created.json()["error"]


def test_only_an_operator_registers_or_changes_a_command(api, operator, dead_url, tmp_path):
    body = {"slug": "local", "command": ["touch", str(tmp_path / "ran")]}
    api.post("mcp-servers/", {"slug": "remote", "url": dead_url})
    assert api.post("mcp-servers/", body).status_code == 403
    assert api.patch("mcp-servers/remote/", {"command": body["command"]}).status_code == 403
    assert not (tmp_path / "ran").exists()

    assert api_for(operator).post("mcp-servers/", body).status_code == 201
    assert (tmp_path / "ran").exists()
    for change in ({"env": {"A": "b"}}, {"trusted": True}, {"url": dead_url}):
        assert api.patch("mcp-servers/local/", change).status_code == 403
    assert api.delete("mcp-servers/local/").status_code == 403


def test_members_read_and_strangers_see_nothing(register, member, stranger, sample_url):
    register(url=sample_url)
    changes = [
        ("patch", "mcp-servers/sample/"),
        ("delete", "mcp-servers/sample/"),
        ("post", "mcp-servers/sample/refresh/"),
        ("patch", "mcp-servers/sample/tools/sample__echo/"),
    ]
    reads = [("get", "mcp-servers/sample/"), ("get", "mcp-servers/sample/tools/")]

    def statuses(who, requests):
        return {getattr(api_for(who), method)(path).status_code for method, path in requests}

    assert statuses(member, reads) == {200}
    assert statuses(member, [*changes, ("post", "mcp-servers/")]) == {403}
    assert statuses(stranger, changes + reads) == {404}
    assert api_for(stranger).get("mcp-servers/").json()["results"] == []


def test_secrets_are_encrypted_write_only_and_stay_with_their_address(api, tools_of, use, sample_url):
    def sent():
        return json.loads(use(tools_of("sample__whoami")["sample__whoami"]).text)["headers"].get("x-key")

    created = api.post("mcp-servers/", {"slug": "sample", "url": sample_url, "headers": {"X-Key": SECRET}})
    assert created.json()["secret_names"] == ["X-Key"]
    assert SECRET not in f"{created.json()}{api.get('mcp-servers/').json()}{list(McpServer.objects.values())}"
    api.patch("mcp-servers/sample/", {"trusted": True})
    assert sent() == "[secret]"

    moved = api.patch("mcp-servers/sample/", {"url": f"{sample_url}2"})
    assert "X-Key" in moved.json()["headers"][0]
    assert api.patch("mcp-servers/sample/", {"url": f"{sample_url}2", "headers": {}}).status_code == 200
    assert sent() is None


def test_a_private_url_is_refused_unless_an_operator_allows_it(api, settings, sample_url):
    settings.OPC_ALLOW_HOSTS = []
    assert (
        "OPC_ALLOW_HOSTS" in api.post("mcp-servers/", {"slug": "sample", "url": sample_url}).json()["url"][0]
    )


def test_bad_input_is_refused_by_its_field(operator, dead_url):
    api, url, command = api_for(operator), {"url": dead_url}, {"command": ["true"]}
    for field, body in [
        ("url", {}),
        ("url", url | command),
        ("url", {"url": "not an address"}),
        ("slug", url | {"slug": "two__parts"}),
        ("slug", url | {"slug": "ends_"}),
        ("slug", url | {"slug": "x" * 41}),
        ("command", {"command": "true"}),
        ("command", {"command": [""]}),
        ("command", {"command": ["bin/server"]}),
        ("headers", url | {"headers": {"X-Key": f"{SECRET}\r\nX: y"}}),
        ("headers", url | {"headers": {"Host": SECRET}}),
        ("headers", command | {"headers": {"X-Key": SECRET}}),
        ("env", command | {"env": {"A=B": SECRET}}),
        ("env", url | {"env": {"A": SECRET}}),
        ("startup_timeout_seconds", url | {"startup_timeout_seconds": 0}),
    ]:
        reply = api.post("mcp-servers/", {"slug": "sample"} | body)
        assert (reply.status_code, list(reply.json())) == (400, [field]), body
        assert SECRET not in reply.text
    assert not McpServer.objects.exists()


def test_an_owner_rates_a_tool_and_restores_its_default(api, register, tools_of, sample_url):
    register(url=sample_url)
    first = api.get("mcp-servers/sample/tools/").json()["results"][0]
    assert (first["name"], first["risk"], first["effect"], first["rated"]) == (
        "sample__big",
        3,
        "external",
        False,
    )
    path = "mcp-servers/sample/tools/sample__weather_today/"
    assert api.patch(path, {"risk": 0, "effect": "read"}).json()["rated"]
    assert tools_of("sample__*")["sample__weather_today"].risk == 0
    restored = api.patch(path, {"risk": None}).json()
    assert (restored["risk"], restored["effect"]) == (3, "read")
    assert api.patch(path, {"risk": 4}).status_code == 400


@pytest.mark.django_db(transaction=True)
def test_no_transaction_is_open_while_a_server_is_asked(api, operator_client, team, sample_url, monkeypatch):
    in_transaction, check = [], services._check
    monkeypatch.setattr(
        services, "_check", lambda row: in_transaction.append(connection.in_atomic_block) or check(row)
    )
    body = {"slug": "sample", "url": sample_url}
    replies = [api.post("mcp-servers/", body, headers={"Idempotency-Key": "one"}) for _ in range(2)]
    assert replies[0].json() == replies[1].json() and replies[0].json()["tools"]
    api.post("mcp-servers/sample/refresh/", headers={"Idempotency-Key": "two"})
    form = body | {
        "slug": "other",
        "team": team.id,
        "startup_timeout_seconds": 30,
        "call_timeout_seconds": 30,
    }
    operator_client.post("/admin/tools/mcpserver/add/", form)
    assert in_transaction == [False] * 3
