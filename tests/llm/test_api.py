import pytest

from opc_site.llm.models import Provider
from tests.llm.calling import KEY, add_provider, ask, opened
from tests.support.api import api_for
from tests.support.model_server import fail

PRICE = {"model": "openai:scripted", "input_usd": "1.5", "output_usd": 6}


@pytest.fixture
def body(server):
    return {"slug": "Ours", "kind": "compatible", "base_url": server.url, "api_key": f" {KEY}\n"}


def test_key_is_stored_encrypted_used_and_never_shown(api, team, server, body):
    created = api.post("providers/", body)
    assert created.status_code == 201 and created.json()["has_key"]
    changed = api.patch("providers/ours/", {"concurrency": 2})
    assert changed.json()["concurrency"] == 2
    assert KEY not in f"{created.content}{changed.content}{api.get('providers/').content}"
    assert KEY not in str(Provider.objects.values().get())
    ask(opened(team, "ours:scripted"))
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_stored_key_does_not_follow_a_new_address(api, team, server):
    add_provider(team, server.url)
    assert list(api.patch("providers/ours/", {"base_url": server.root}).json()) == ["api_key"]
    assert not api.patch("providers/ours/", {"base_url": server.root, "api_key": ""}).json()["has_key"]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"slug": "local"}, "slug"),
        ({"slug": "TAKEN"}, "slug"),
        ({"base_url": ""}, "base_url"),
        ({"base_url": "file:///models"}, "base_url"),
        ({"base_url": "http://127.0.0.1/v1?key=secret"}, "base_url"),
        ({"api_key": "two\nlines"}, "api_key"),
        ({"kind": "openai", "base_url": "", "api_key": ""}, "api_key"),
        ({"kind": "anthropic", "schema_mode": True}, "schema_mode"),
        ({"concurrency": 0}, "concurrency"),
    ],
)
def test_bad_provider_is_refused_by_field(api, team, server, body, change, field):
    add_provider(team, server.url, slug="taken")
    response = api.post("providers/", body | change)
    assert (response.status_code, list(response.json())) == (400, [field])


def test_private_address_is_refused_unless_allowed(api, body, settings):
    settings.OPC_ALLOW_HOSTS = []
    assert "OPC_ALLOW_HOSTS" in api.post("providers/", body).json()["base_url"][0]


def test_ollama_uses_schema_mode_unless_told_otherwise(api, body):
    assert api.post("providers/", body | {"kind": "ollama"}).json()["schema_mode"]


def test_provider_is_tested_by_a_real_call(api, team, server):
    add_provider(team, server.url)
    assert api.post("providers/ours/test/", {"model": "small"}).json()["ok"]
    server.script = lambda request: fail(401)
    result = api.post("providers/ours/test/", {"model": "small"}).json()
    assert not result["ok"] and "refused the API key" in result["detail"]
    assert [request.model for request in server.requests] == ["small", "small"]


def test_provider_of_the_default_model_cannot_be_removed(api, team, server):
    add_provider(team, server.url)
    assert api.put("default-model/", {"model": "ours:a"}).json()["in_use"] == "ours:a"
    assert api.delete("providers/ours/").status_code == 409
    assert api.put("default-model/", {"model": ""}).json()["in_use"] == "openai:scripted"
    assert api.delete("providers/ours/").status_code == 204


def test_price_is_set_changed_and_removed(api, team, server):
    price = api.post("prices/", PRICE).json()
    assert list(api.post("prices/", PRICE).json()) == ["model"]
    assert list(api.patch(f"prices/{price['id']}/", {"input_usd": -1}).json()) == ["input_usd"]
    api.patch(f"prices/{price['id']}/", {"input_usd": 3})
    assert opened(team).worst_cost(1_000_000, 1_000_000) == 9
    assert api.delete(f"prices/{price['id']}/").status_code == 204
    assert opened(team).worst_cost(1, 1) is None


def test_only_owners_write_and_other_teams_see_nothing(api, team, member, stranger, server, body):
    add_provider(team, server.url)
    price = f"prices/{api.post('prices/', PRICE).json()['id']}/"
    ours, theirs = api_for(member), api_for(stranger)
    for path in ("providers/ours/", price):
        assert (ours.get(path).status_code, ours.delete(path).status_code) == (200, 403)
        assert (theirs.get(path).status_code, theirs.delete(path).status_code) == (404, 404)
    assert ours.post("providers/ours/test/", {"model": "a"}).status_code == 403
    assert ours.put("default-model/", {"model": ""}).status_code == 403
    assert theirs.post("providers/ours/test/", {"model": "a"}).status_code == 404
    assert theirs.put("default-model/", {"model": "ours:a"}).status_code == 400
    assert not server.requests
