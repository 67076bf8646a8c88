"""How long an event takes from the start of its transaction to each of many readers."""

import asyncio
import time
from dataclasses import asdict
from datetime import datetime
from statistics import median, quantiles

import aiohttp
import orjson

from tests.benchmarks.workloads import Failure, Workload

SOCKETS = 500
WATCHED = Workload("loop", 60, reply_seconds=0.25)


def measure_sockets(model, opc, options):
    opc.prepare(WATCHED)
    model.ask("begin", asdict(WATCHED))
    opc.start(WATCHED)
    delays = asyncio.run(_watch(opc.server, opc.runs[0], max(round(SOCKETS * options.size), 1)))
    opc.verify(WATCHED)
    return {"median, ms": median(delays) * 1000, "95th percentile, ms": quantiles(delays, n=20)[-1] * 1000}


async def _watch(server, run_id, count):
    headers = {"Authorization": f"Bearer {server.site.token}"}
    async with aiohttp.ClientSession(headers=headers, connector=aiohttp.TCPConnector(limit=0)) as http:
        address = f"{server.url}/ws/runs/{run_id}/"
        sockets = await asyncio.gather(*(http.ws_connect(address) for _ in range(count)))
        # Until then, they are still catching up.
        calm = time.time() + 1
        heard = await asyncio.gather(*map(_listen, sockets))
    if any([event["seq"] for event, _at in each] != list(range(1, len(heard[0]) + 1)) for each in heard):
        raise Failure("a socket missed an event, or got one twice")
    made = [datetime.fromisoformat(event["at"]).timestamp() for event, _at in heard[0]]
    return [
        at - start for each in heard for (_event, at), start in zip(each, made, strict=True) if start > calm
    ]


async def _listen(socket):
    heard = []
    async for frame in socket:
        if "seq" in (event := orjson.loads(frame.data)):
            heard.append((event, time.time()))
            if event["type"] in ("run.completed", "run.failed"):
                break
    return heard
