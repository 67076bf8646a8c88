"""A peer's side of the harness: its set-up, and the workloads that arrive on stdin."""

import asyncio
import json
import sys
from types import SimpleNamespace

from tests.benchmarks.workloads import QUESTION, Workload

SETUP = SimpleNamespace(**json.loads(sys.argv[1]))


async def take_orders(**shapes):
    """Each shape is a coroutine function from a question to its answer."""
    print("[]", flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        workload = Workload(**json.loads(line))
        answers = await asyncio.gather(*(shapes[workload.shape](QUESTION) for _ in range(workload.runs)))
        print(json.dumps(answers), flush=True)
