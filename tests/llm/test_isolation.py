"""A team's provider gets nothing of the server's, and cannot reach into its network."""

import pytest

from opc_site.llm.messages import ModelError
from tests.llm.calling import KEY, add_provider, ask, opened, refused
from tests.support.model_server import fail

ENVIRONMENT = {
    "OPENAI_API_KEY": "operators-1",
    "OPENAI_ADMIN_KEY": "operators-2",
    "OPENAI_ORG_ID": "operators-3",
    "OPENAI_PROJECT_ID": "operators-4",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: operators-5\nAuthorization: operators-6",
    "ANTHROPIC_API_KEY": "operators-7",
    "ANTHROPIC_AUTH_TOKEN": "operators-8",
    "ANTHROPIC_CUSTOM_HEADERS": "X-Api-Key: operators-9",
}


@pytest.mark.parametrize("kind", ["compatible", "anthropic"])
@pytest.mark.parametrize("key", [KEY, ""])
def test_team_provider_gets_none_of_the_environments_secrets(open_kind, server, monkeypatch, kind, key):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    ask(open_kind(kind, api_key=key))
    headers = server.requests[0].headers
    assert "operators" not in " ".join(headers.values())
    assert headers.get("Authorization") == (f"Bearer {key}" if key else None)


@pytest.mark.parametrize("kind", ["compatible", "anthropic", "ollama"])
def test_private_address_is_refused_when_connecting(team, server, settings, monkeypatch, kind):
    add_provider(team, server.url, kind)
    settings.OPC_ALLOW_HOSTS = []
    monkeypatch.setenv("HTTP_PROXY", server.root)
    server.pages["/api/ps"] = {"models": [{"name": "scripted", "context_length": 7777}]}
    model = opened(team, "ours:scripted")
    error = refused(model)
    assert not error.retryable and "OPC_ALLOW_HOSTS" in str(error)
    assert not server.requests and model.window != 7777


def test_only_the_start_of_a_huge_error_is_read(open_kind, server):
    server.script = lambda request: fail(500, "x" * 5_000_000)
    # Whole, it would have been parsed as JSON.
    assert '(500: {"error"' in str(refused(open_kind("compatible")))


def test_key_saved_under_another_secret_key_says_so(team, server, settings):
    add_provider(team, server.url)
    settings.SECRET_KEY = "another"
    with pytest.raises(ModelError, match="enter the secret again"):
        opened(team, "ours:scripted")
