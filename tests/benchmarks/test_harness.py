import subprocess
import sys

import pytest

from tests.benchmarks.children import ROOT
from tests.benchmarks.databases import SQLite
from tests.benchmarks.engines import ENGINES, running_peer
from tests.benchmarks.rounds import scripted_model, time_round
from tests.benchmarks.workloads import Failure, Workload
from tests.support.server import POSTGRESQL


def test_the_benchmark_gives_a_figure_for_every_workload():
    opc = ["opc-postgresql", "--postgresql", POSTGRESQL] if POSTGRESQL else ["opc-sqlite"]
    options = "--workloads loop burst board startup --size 0.002 --repeats 1 --engines aiohttp"
    command = [sys.executable, "-m", "tests.benchmarks", *options.split(), *opc]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    for column in ("loop gap", "burst", "CPU ms a call", "of it worker", "board page", "later start"):
        assert f"| {column}" in done.stdout
    rows = [line for line in done.stdout.splitlines() if line.startswith("| OPC, ")]
    assert len(rows) == 4
    assert all(float(cell.replace(",", "")) >= 0 for row in rows for cell in row.split("|")[2:-1])


def test_an_engine_that_repeats_its_calls_gets_no_figure():
    with scripted_model() as model, running_peer(ENGINES["aiohttp"], model, SQLite()) as peer:
        workload, start = Workload("roundtable", 2, reply_seconds=0.01), peer.start
        assert time_round(model, peer, workload).calls == 12

        peer.start = lambda workload: (start(workload), start(workload))
        with pytest.raises(Failure, match="24 requests"):
            time_round(model, peer, workload)
