"""Starting runs through the services, and waiting for them."""

import pytest

from opc_site.agents.models import Agent
from opc_site.agents.services import create_agent
from opc_site.engine.sessions import create_session
from opc_site.engine.steering import send_message
from tests.support.waiting import eventually


def hire(team, slug, **fields):
    """An agent whose model is named after it, so that a script can tell who asks by `request.model`."""
    return Agent.objects.filter(team=team, slug=slug).first() or create_agent(
        team=team, slug=slug, **{"instructions": f"Act as {slug}.", "model": f"openai:{slug}", **fields}
    )


def wait_for(run, *statuses):
    """The run, once it has one of these statuses. Any other end fails the test at once."""

    def reached():
        run.refresh_from_db()
        assert run.is_live or run.status in statuses, f"The run is {run.status}: {run.error}"
        return run.status in statuses

    eventually(reached, what=f"the run to be {' or '.join(statuses)}")
    return run


def pending(run, kind):
    """The run's oldest pending checkpoint of this kind, once there is one."""
    found = run.checkpoints.filter(kind=kind, status="pending").order_by("seq")
    return eventually(found.first, what=f"a {kind} checkpoint")


@pytest.fixture
def roundtable(team, owner):
    """`roundtable("a", "b", manager="chair", ...)` makes a session, hiring any agent that is missing."""

    def make(*seats, manager="chair", **settings):
        for slug in filter(None, [*seats, manager]):
            hire(team, slug)
        settings |= {"seats": list(seats), "manager": manager}
        return create_session(team=team, by=owner.user, mode="roundtable", settings=settings)

    return make


def ask(session, text="What should we do?"):
    return send_message(session=session, text=text, by=session.created_by)
