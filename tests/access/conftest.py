import pytest

from tests.access.world import build_world, fence
from tests.roundtable.plans.conftest import served, wiki  # noqa: F401


@pytest.fixture
def world(worker, owner, model_server, wiki, monkeypatch):  # noqa: F811
    built = build_world(owner, worker, model_server, wiki)
    stopped = fence(monkeypatch, model_server.url, wiki.url)
    yield built
    assert not stopped, "A request would have gone to a server that is not the test's own"
