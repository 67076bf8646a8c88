"""Times a fork from the last turn of a small board and of a large one.

pytest -s tests/engine/rewind/measure_forks.py
"""

import time

import pytest

from opc_site.engine.rewind.forks import draft_fork, start_fork
from tests.engine.rewind.forking import turn_of
from tests.support.waiting import eventually


@pytest.mark.timeout(900)
@pytest.mark.parametrize("items", [5, 500])
def test_time_to_fork(firm, items):
    run = firm.play(*(f"k{number}" for number in range(items)))
    eventually(run.checkpoints.exists, timeout=800)
    firm.worker.stop()
    turn, marks = turn_of(run, "deliver"), [(time.perf_counter(), time.thread_time())]
    draft = draft_fork(turn=turn, by=None)
    marks.append((time.perf_counter(), time.thread_time()))
    fork = start_fork(draft)
    marks.append((time.perf_counter(), time.thread_time()))
    print(f"\n{items} items, {fork.run.copied_seq} events")
    for name, before, after in zip(("reading", "storing"), marks, marks[1:], strict=False):
        print(f"{name}: {after[0] - before[0]:.2f} s, {after[1] - before[1]:.2f} s of it on the processor")
