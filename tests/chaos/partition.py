"""Two clusters, each in a network of its own, which lose the database in turn and then together."""

import math
import time

from tests.chaos.machine import SERVICES, Network
from tests.chaos.stage import Stage
from tests.chaos.storm import finish, report
from tests.chaos.workload import MIX, Script
from tests.support.waiting import eventually

IN_FLIGHT = 18
# From the end of a partition until the clusters that were cut off are on shift again.
MOST_SECONDS = 10


def partition(*, seed, seconds):
    networks, figures, shortfalls = [Network(1), Network(2)], {}, []
    with Stage(Script(seed, delay=(0.5, 3)), host=SERVICES) as stage:
        site = stage.site
        clusters = [site.worker(CHAOS_PREFIX=network.prefix) for network in networks]
        owner = stage.open(site.web())

        def work(seconds):
            deadline, ended = time.monotonic() + seconds, len(owner.jobs) - len(owner.unfinished)
            while time.monotonic() < deadline:
                while len(owner.unfinished) < IN_FLIGHT:
                    owner.start(MIX[len(owner.jobs) % len(MIX)])
                time.sleep(0.1)
            return len(owner.jobs) - len(owner.unfinished) - ended

        def pids(sql):
            return {pid for (pid,) in site.query(sql)}

        workers = [cluster.workers()[0].pid for cluster in clusters]
        holders = "SELECT pid FROM worker_shift WHERE id IN (SELECT shift FROM engine_turn)"
        for name, lost in {"the first": [0], "the second": [1], "both": [0, 1]}.items():
            work(10)
            while not pids(holders) >= {workers[each] for each in lost}:
                work(0.2)
            stage.absences.append(absence := [time.monotonic(), math.inf])
            for each in lost:
                networks[each].cut()
            ended = work(seconds)
            for each in lost:
                networks[each].heal()
            healed = time.monotonic()
            on_shift = "SELECT pid FROM worker_shift WHERE expires_at > now()"
            eventually(lambda: pids(on_shift) == set(workers), timeout=300, what="both clusters")  # noqa: B023
            absence[1] = time.monotonic()
            back = absence[1] - healed
            figures[f"{name} cut off"] = f"{ended} runs ended meanwhile; back on shift after {back:.1f} s"
            if back > MOST_SECONDS or (len(lost) == 1 and not ended):
                shortfalls.append(f"with {name} cut off, {figures[f'{name} cut off']}")
        finish(stage)
        return report(stage, figures, shortfalls=shortfalls)
