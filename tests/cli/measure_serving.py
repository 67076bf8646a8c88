"""Prints the start-up and idle figures of docs/commands.md: `python -m tests.cli.measure_serving`."""

import time
from contextlib import contextmanager

from tests.support.model_server import ModelServer, say
from tests.support.server import Site
from tests.support.waiting import eventually

IDLE_SECONDS = 10


@contextmanager
def timed(what):
    started = time.monotonic()
    yield
    print(f"{what}: {time.monotonic() - started:.2f} s")


def measure_idle(server, what):
    server.workers()
    parts = server.parts()
    before = sum(sum(part.cpu_times()[:2]) for part in parts)
    time.sleep(IDLE_SECONDS)
    used = sum(sum(part.cpu_times()[:2]) for part in parts) - before
    megabytes = sum(part.memory_full_info().pss for part in parts) / 1e6
    print(f"{what}: {megabytes:.0f} MB, {used / IDLE_SECONDS:.1%} of a core")


def main():
    with ModelServer() as model:
        with Site(model.environment, empty=True) as site:
            with timed("opc --help"):
                site.opc("--help")
            with timed("First page, on an empty data folder"):
                server = site.serve()
                assert server.api.request("GET", "/sign-in/")[0] == 200
            measure_idle(server, "Idle")
        with Site(model.environment) as site:
            server = site.serve()
            server.api.finished(server.api.ask("Why?", manager="opc-generalist"))
            measure_idle(server, "Idle after a run")
            model.script = lambda request: say("Slowly.").after(60)
            server.api.ask("Why?", manager="opc-generalist")
            eventually(lambda: model.active)
            [worker] = server.workers()
            with timed("From kill -9 of the worker to its call being made again"):
                worker.kill()
                eventually(lambda: len(model.requests) == 3)


if __name__ == "__main__":
    main()
