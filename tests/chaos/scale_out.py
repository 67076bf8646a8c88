"""Two web processes and three clusters, whose clocks are an hour apart, share one crowded provider."""

import time

from tests.chaos import checker
from tests.chaos.stage import SKEWS, Stage
from tests.chaos.storm import finish, report
from tests.chaos.workload import MIX, SESSIONS, Job, Script, furnish
from tests.support.server import PASSWORD, Client
from tests.support.waiting import eventually

SLOTS = 16
# For three calls in a row of up to a second each, where the crowd alone takes minutes.
MOST_SECONDS = 15


def scale_out(*, seed, runs):
    script = Script(seed, delay=(0.5, 1))
    with Stage(script, OPC_MODEL_CONCURRENCY=SLOTS, OPC_DRAIN_SECONDS=30) as stage:
        site = stage.site
        owner = stage.open(*(site.web(CHAOS_CLOCK=skew) for skew in SKEWS[:2]))
        site.opc("adduser", "guest", "--team", "guests", OPC_PASSWORD=PASSWORD)
        guest = Client(stage.webs[1].port, site.opc("token", "guest", "--team", "guests").stdout.strip())
        furnish(guest, {"journal": stage.journal})
        crowd = [owner.start(MIX[n % len(MIX)] if n < 30 else "question", watch=n < 30) for n in range(runs)]
        eventually(lambda: all(job.run_id for job in crowd), timeout=600)
        # The first cluster takes the whole crowd, and with it every slot.
        clusters = [site.worker(CHAOS_CLOCK=SKEWS[0])]
        eventually(lambda: stage.model.peak == SLOTS, timeout=60)
        clusters += [site.worker(CHAOS_CLOCK=skew) for skew in SKEWS[1:]]

        waits = []
        for _ in range(5):
            job, began = Job(f"job-{len(owner.jobs)}", "question"), time.monotonic()
            job.run_id = guest.ask(job.name, **SESSIONS[job.kind])
            owner.jobs.append(job)
            guest.finished(job.run_id, timeout=600)
            waits.append(round(time.monotonic() - began, 1))
        figures = {"seconds for another team's run": waits, "runs ahead of the last": len(owner.unfinished)}

        # Some calls outlast the default drain.
        script.delay = (0.5, 12)
        for cluster in clusters * 2:
            cluster.stop()
            cluster.restart().workers()
        figures["runs in flight after two rolling restarts"] = len(owner.unfinished)
        script.delay = (0, 0.1)
        finish(stage)
        figures["most calls at once"] = f"{stage.model.peak}, with a limit of {SLOTS}"
        shortfalls = ["the provider's limit was passed"] * (stage.model.peak > SLOTS)
        shortfalls += ["the other team was kept waiting"] * (max(waits) > MOST_SECONDS)
        return report(stage, figures, checker.no_call_is_wasted, shortfalls=shortfalls)
