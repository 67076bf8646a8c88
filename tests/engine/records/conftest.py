import pytest

from opc_site.tools.workspace import Workspace


@pytest.fixture
def session(roundtable):
    """One agent alone, with no run yet."""
    return roundtable(title="Launch plan")


@pytest.fixture
def folder(session):
    return Workspace(session.id).create()
