"""How soon OPC answers, and what it costs while nothing happens."""

import time
from statistics import median
from urllib.error import URLError

from tests.benchmarks.meters import cpu_seconds, memory_megabytes
from tests.benchmarks.opc import empty_site
from tests.benchmarks.pages import Browser
from tests.benchmarks.workloads import Failure
from tests.support.server import free_port
from tests.support.waiting import eventually

# At size 1. The workers may still be starting when the first page is out.
CALM_SECONDS, IDLE_SECONDS = 3, 10


def measure_startup(model, database, options):
    with empty_site(model, database) as site:
        server, first = _serve(site)
        later = []
        for _ in range(options.repeats):
            server.stop()
            server, seconds = _serve(site)
            later.append(seconds)
        time.sleep(CALM_SECONDS * min(options.size, 1))
        parts, idle = server.parts(), IDLE_SECONDS * options.size
        before = cpu_seconds(parts)
        time.sleep(idle)
        return {
            "first start to a page, s": first,
            "later start, s": median(later),
            "idle CPU, % of a core": (cpu_seconds(parts) - before) / idle * 100,
            "idle PSS, MB": memory_megabytes(parts),
            "`opc --help`, s": median(_help_seconds(site) for _ in range(options.repeats)),
        }


def _serve(site):
    started = time.perf_counter()
    server = site.start("serve", port=free_port())
    browser = Browser(server.url)

    def answers():
        if server.popen.poll() is not None:
            raise Failure(server.stderr)
        try:
            return browser.seconds("sign-in/")
        except URLError as error:
            if not isinstance(error.reason, ConnectionRefusedError):
                raise

    eventually(answers, timeout=60, what="the first page")
    return server, time.perf_counter() - started


def _help_seconds(site):
    started = time.perf_counter()
    site.opc("--help").check_returncode()
    return time.perf_counter() - started
