"""Many slow runs at once, for a long time, with no fault. Each run that ends is replaced."""

import time
from statistics import median

from tests.benchmarks.meters import cpu_seconds, memory_megabytes
from tests.chaos.stage import Stage
from tests.chaos.storm import finish, report
from tests.chaos.workload import MIX, Script

KINDS = (*MIX, *["question"] * 54)
SAMPLE_SECONDS = 10
# Of the memory in the last quarter, over that in the second. The first is the warm-up.
MOST_GROWTH = 0.05


def soak(*, seed, runs, sockets, minutes):
    script = Script(seed, delay=(10, 340))
    with Stage(script, OPC_MODEL_CONCURRENCY=10 * runs, OPC_MODEL_STALL_SECONDS=400) as stage:
        server = stage.site.serve()
        owner, watched, samples = stage.open(server), set(), []

        def top_up():
            # A few more than asked for, since a replacement takes a moment to start.
            watched.intersection_update(owner.unfinished)
            while len(owner.unfinished) < runs * 1.05:
                watch = len(watched) < sockets * 1.05
                job = owner.start(KINDS[len(owner.jobs) % len(KINDS)], watch=watch)
                watched.update([job.name] * watch)
            assert not owner.errors, owner.errors
            time.sleep(0.5)

        def in_flight():
            return stage.site.query("SELECT COUNT(*) FROM engine_run WHERE finished_at IS NULL")[0][0]

        while in_flight() < runs or owner.sockets < sockets:
            top_up()
        began, used = time.monotonic(), cpu_seconds(server.parts())
        while (elapsed := time.monotonic() - began) < minutes * 60:
            top_up()
            if elapsed > len(samples) * SAMPLE_SECONDS:
                parts = ([server.web()], stage.workers(server), server.parts())
                samples.append((in_flight(), owner.sockets, *map(memory_megabytes, parts)))
                print(f"{elapsed:.0f} s: runs, sockets, MB", *map(round, samples[-1]), flush=True)
        used = cpu_seconds(server.parts()) - used
        script.delay = (0, 0)
        finish(stage, patience=400)

        live, open_sockets, *memory = zip(*samples, strict=True)
        web, worker, total = map(_quarters, memory)
        figures = {
            "fewest runs in flight": min(live),
            "fewest sockets open": min(open_sockets),
            "MB in each quarter": f"{total}, of which the web process {web} and the worker {worker}",
            "processor": f"{used / elapsed:.0%} of a core",
        }
        shortfalls = {
            "memory grew": total[3] > total[1] * (1 + MOST_GROWTH),
            "a request or a socket failed": owner.setbacks,
            "the server logged a fault": stage.logs,
        }
        return report(stage, figures, shortfalls=[name for name, found in shortfalls.items() if found])


def _quarters(values):
    return [round(median(values[len(values) * n // 4 : len(values) * (n + 1) // 4])) for n in range(4)]
