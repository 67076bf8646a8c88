import pytest

from opc_site.agents.services import create_agent
from opc_site.agents.signals import agent_deleting
from opc_site.errors import Conflict


@pytest.fixture
def scout(team):
    return create_agent(team=team, slug="scout", name="Scout", instructions="Look.", tools=["read_file"])


@pytest.fixture
def deletion_refused():
    def refuse(agent, **kwargs):
        agent.team.agents.update(description="tidied up")
        raise Conflict("It is still at work.")

    agent_deleting.connect(refuse)
    yield
    agent_deleting.disconnect(refuse)
