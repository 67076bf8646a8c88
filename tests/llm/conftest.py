import pytest

from tests.llm.calling import add_provider, opened


@pytest.fixture
def server(model_server, settings):
    """The scripted server, at an address that a team's provider may have."""
    settings.OPC_ALLOW_HOSTS = ["127.0.0.1"]
    return model_server


@pytest.fixture
def open_kind(team, server):
    def open_kind(kind, name="scripted", **fields):
        add_provider(team, server.url, kind, **fields)
        return opened(team, f"ours:{name}")

    return open_kind


@pytest.fixture
def chat_model(team, server):
    return opened(team)


@pytest.fixture(params=["compatible", "openai", "anthropic"])
def any_model(request, open_kind):
    """A model for each wire format."""
    return open_kind(request.param)
