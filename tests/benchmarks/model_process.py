"""The Chat Completions server, which holds the clock. It prints its port, and ends with its stdin."""

import asyncio
import sys
import time
from collections import Counter
from contextlib import suppress

import orjson
from aiohttp import web

from tests.benchmarks.replies import CHUNKS, choose, frames
from tests.benchmarks.workloads import Workload

SILENCE_SECONDS = 60


class Round:
    """One engine doing one workload once. Times are seconds since it began."""

    def __init__(self, workload):
        self.workload, self.expected = workload, sum(workload.calls.values())
        self.began = time.perf_counter()
        self.asked, self.answered, self.kinds, self.faults = [], [], Counter(), []
        self.over = asyncio.Event()

    def now(self):
        return time.perf_counter() - self.began


class Server:
    round = None

    async def begin(self, http):
        self.round = Round(Workload(**await http.json()))
        return web.json_response({})

    async def wait(self, http):
        """Answers after the last reply, so that nobody has to poll the engine."""
        round, seen = self.round, None
        while not round.over.is_set() and seen != (seen := len(round.answered)):
            with suppress(TimeoutError):
                await asyncio.wait_for(round.over.wait(), SILENCE_SECONDS)
        return web.json_response({})

    async def log(self, http):
        names = ("asked", "answered", "kinds", "faults")
        return web.json_response({name: getattr(self.round, name) for name in names})

    async def complete(self, http):
        body, round = await http.read(), self.round
        number = len(round.asked)
        round.asked.append(round.now())
        try:
            kind = choose(round.workload, orjson.loads(body), number)
        except ValueError as fault:
            round.faults.append(str(fault))
            round.over.set()
            return web.json_response({"error": {"message": str(fault)}}, status=400)
        content, ending = frames(round.workload, kind, number, len(body))
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(http)
        pause = round.workload.reply_seconds / CHUNKS
        for sent, frame in enumerate(content, 1):
            if pause:
                await asyncio.sleep(round.asked[number] + sent * pause - round.now())
            await response.write(frame)
        # Noted before the write, which may hand this core to the engine.
        round.answered.append(round.now())
        round.kinds[kind] += 1
        await response.write_eof(ending)
        if len(round.answered) == round.expected:
            round.over.set()
        return response


async def serve():
    server, app = Server(), web.Application(client_max_size=2**28)
    app.router.add_post("/v1/chat/completions", server.complete)
    for control in (server.begin, server.wait, server.log):
        app.router.add_post(f"/{control.__name__}", control)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=4096).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.to_thread(sys.stdin.read)
    await runner.cleanup()


if __name__ == "__main__":
    # Not uvloop, which would join a reply's chunks into one write.
    asyncio.run(serve())
