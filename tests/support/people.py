"""One team with a member in each role, and a stranger from another team. Each fixture is a `Member`."""

import pytest
from django.test import Client

from opc_site.teams import services
from opc_site.teams.models import Role

PASSWORD = "a long test passphrase"


def join(team, username, role, *, operator=False):
    user = services.create_user(username=username, password=PASSWORD, operator=operator)
    return services.add_member(team=team, user=user, role=role)


def client_for(member):
    client = Client()
    client.force_login(member.user, backend="django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def team(db):
    return services.create_team(name="Acme", slug="acme")


@pytest.fixture
def owner(team):
    return join(team, "owner", Role.OWNER)


@pytest.fixture
def member(team):
    return join(team, "member", Role.MEMBER)


@pytest.fixture
def viewer(team):
    return join(team, "viewer", Role.VIEWER)


@pytest.fixture
def operator(team):
    return join(team, "operator", Role.OWNER, operator=True)


@pytest.fixture
def stranger(db):
    return join(services.create_team(name="Elsewhere", slug="elsewhere"), "stranger", Role.OWNER)


@pytest.fixture
def owner_client(owner):
    return client_for(owner)


@pytest.fixture
def member_client(member):
    return client_for(member)


@pytest.fixture
def viewer_client(viewer):
    return client_for(viewer)


@pytest.fixture
def operator_client(operator):
    return client_for(operator)


@pytest.fixture
def stranger_client(stranger):
    return client_for(stranger)
