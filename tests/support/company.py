"""Organizations and company runs for tests."""

import pytest

from company.organizations import save_organization
from opc_site.engine.sessions import create_session
from tests.support.runs import hire

FLAT = {"boss": None, "writer": "boss", "coder": "boss", "tester": "boss"}


def organize(team, roles=FLAT, *, slug="org", **settings):
    """`roles` maps each role to its manager, or to its own fields. Each has an agent of its name."""
    plans = [
        {"slug": role, "agent": role, **(more if isinstance(more, dict) else {"reports_to": more})}
        for role, more in roles.items()
    ]
    for plan in plans:
        hire(team, plan["agent"])
    return save_organization(team=team, plan={"slug": slug, "roles": plans, **settings})


def piece(key, role, **fields):
    """One item of a `delegate_work` call."""
    return {"key": key, "role": role, "title": f"Title of {key}", "brief": f"Brief of {key}", **fields}


@pytest.fixture
def company(team, owner):
    """`company(roles, session={...}, max_reworks=...)` makes an organization, and a session for it."""

    def make(roles=FLAT, *, session=None, **settings):
        organization = organize(team, roles, **settings)
        settings = {"organization": organization.slug, **(session or {})}
        return create_session(team=team, by=owner.user, mode="company", settings=settings)

    return make
