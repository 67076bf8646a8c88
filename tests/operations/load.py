"""Runs that each add numbered lines to a file for as long as they are let, so a repeated edit would show."""

from tests.support.model_server import call, say
from tests.support.waiting import eventually


class Counting:
    def __init__(self, model_server):
        self.goes_on = True
        model_server.script = self.reply

    def reply(self, request):
        done = sum(message["role"] == "tool" for message in request.messages)
        if not self.goes_on:
            return say(str(done))
        if not done:
            return call("write_file", path="count.txt", content="0\nEND").after(0.02)
        return call("edit_file", path="count.txt", old="END", new=f"{done}\nEND").after(0.1)

    def start(self, api, count):
        agent = {"slug": "counter", "name": "Counter", "instructions": "Count."}
        api.post("agents/", {**agent, "tools": ["write_file", "edit_file"]})
        settings = {"seats": [], "manager": "counter", "write_policy": "auto", "max_calls": 500}
        runs = [api.ask(f"Count the aardvarks, {n}.", **settings) for n in range(count)]
        eventually(
            lambda: all(len(api.get(f"runs/{run}/actions/")["results"]) > 1 for run in runs), timeout=90
        )
        return runs


def finish(site, api, run_id):
    """Answers for an edit that was in flight as a person would, by looking at the file. Gives its lines."""
    while True:
        run = api.finished(run_id, timeout=90)
        lines = (site.home / "workspaces" / run["session"] / "count.txt").read_text().split()
        if run["status"] != "waiting":
            assert run["status"] == "completed", run["error"]
            assert lines == [*map(str, range(int(run["answer"]))), "END"]
            return lines
        (checkpoint,) = api.get(f"runs/{run_id}/checkpoints/?status=pending")["results"]
        assert checkpoint["kind"] == "unknown_action"
        actions = api.get(f"runs/{run_id}/actions/?limit=1000")["results"]
        decision = "done" if len(lines) > len(actions) else "retry"
        api.post(f"checkpoints/{checkpoint['id']}/respond/", {"decision": decision})
