import pytest

from tests.support.company import piece
from tests.support.model_server import call
from tests.support.runs import ask, wait_for


@pytest.fixture
def delegated(company, worker, model_server):
    """`delegated(*items, script=...)` runs a company until it waits. By default it has the items a and b."""

    def run(*items, script=lambda request: None, **settings):
        plan = [call("delegate_work", items=list(items or [piece("a", "writer"), piece("b", "coder")]))]
        model_server.script = lambda request: plan.pop() if plan else script(request)
        return wait_for(ask(company(**settings)), "waiting")

    return run
