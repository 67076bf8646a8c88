import asyncio
import secrets
import socket

import pytest
import uvloop

from opc_site.tools.mcp import services
from opc_site.tools.mcp.client import close_connections
from opc_site.tools.registry import load_tools
from opc_site.tools.tool import Caller


@pytest.fixture(autouse=True)
def loopback_allowed(settings):
    settings.OPC_ALLOW_HOSTS = ["127.0.0.1"]


@pytest.fixture
def run():
    """Runs coroutines on one loop, as a worker does, so that its connections last from one to the next."""
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        yield runner.run
        runner.run(close_connections())


@pytest.fixture
def dead_url():
    """A port of ours on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp"


@pytest.fixture
def register(operator):
    def register(slug="sample", **fields):
        draft = services.prepare_server(team=operator.team, by=operator.user, slug=slug, **fields)
        return services.save_server(draft=draft)

    return register


@pytest.fixture
def tools_of(team, run):
    return lambda *grants: run(load_tools(team.id, grants).open())


@pytest.fixture
def use(team, run):
    own_session = secrets.token_hex(8)

    def use(tool, *, session=own_session, **arguments):
        return run(tool.run(Caller(team.id, session, "thread", "agent", "action"), arguments))

    return use
