import pytest

from opc_site.tools.models import McpServer
from tests.roundtable.plans.provider import Provider, serving
from tests.roundtable.plans.scripting import delegating
from tests.support.runs import ask


@pytest.fixture(scope="session")
def served():
    with serving(Provider()) as provider:
        yield provider


@pytest.fixture
def wiki(served, settings, model_server):
    """The provider, and a manager that delegates to it."""
    settings.OPC_ALLOW_HOSTS = ["127.0.0.1"]
    model_server.script = delegating
    served.reset()
    return served


@pytest.fixture
def start(wiki, team, roundtable, worker):
    """`start(plan, **settings)` gives a run whose manager is handed that plan."""
    McpServer.objects.create(team=team, slug="wiki", url=wiki.url)

    def begin(plan, **settings):
        wiki.plan = plan
        return ask(roundtable(**{"plan_providers": ["wiki"], **settings}), "Build the wiki.")

    return begin
