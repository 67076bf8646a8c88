"""A run whose agents are caught mid-call, for tests of what people do to its board."""

import threading

import pytest

from tests.support.company import piece
from tests.support.model_server import call, default_script
from tests.support.runs import ask
from tests.support.waiting import eventually


class HeldBoard:
    """`a` is at work, `b` is in review and `c` waits for `a`, until `release` is set."""

    def __init__(self, model_server, session):
        self.server, self.release = model_server, threading.Event()
        model_server.script = self.script
        self.run = ask(session)
        eventually(lambda: self.asked("writer") and model_server.offered("submit_verdict"))

    def script(self, request):
        if len(self.server.requests) == 1:
            items = [piece("a", "writer"), piece("b", "coder"), piece("c", "tester", depends_on=["a"])]
            return call("delegate_work", items=items)
        if request.model == "writer":
            summary = "Late work." if len(self.asked("writer")) == 1 else "Fresh work."
            return call("submit_work", summary=summary).after(self.release)
        if "submit_verdict" in request.tools:
            return default_script(request).after(self.release)

    def asked(self, agent):
        return [request for request in self.server.requests if request.model == agent]

    def __getitem__(self, key):
        return self.run.work_items.get(key=key)


@pytest.fixture
def held_board(worker, model_server, company):
    return HeldBoard(model_server, company())
