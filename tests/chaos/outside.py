"""What runs change outside OPC: real MCP servers, each with a log of its own."""

import threading
import time
from dataclasses import dataclass

from tests.roundtable.plans.provider import Provider, mutation, plan

WRITE_SECONDS = JOB_SECONDS = 0.15
MOST_JOBS = 4


class Journal:
    """A write that is not idempotent. It takes effect well before it is acknowledged."""

    def __init__(self):
        self.calls, self.entries = [], []

    def append(self, arguments):
        self.entries.append(arguments["entry"])
        time.sleep(WRITE_SECONDS)
        return "Appended."


@dataclass
class Work:
    key: str
    locks: list
    began: float
    # When it was first reported as done.
    ended: float | None = None


class Builder(Provider):
    """A provider of plans. If it takes no idempotency keys, every order that it gets is new work."""

    def __init__(self, *, keyed):
        super().__init__()
        self.keyed, self.work, self.lock = keyed, {}, threading.Lock()
        self.orchestration, self.limits = {"supportsIdempotency": keyed}, {"maxConcurrency": MOST_JOBS}

    def locks(self, key):
        return [f"shared-{self.keyed}"] if key.endswith("/c") else [key]

    def agent_plan(self, arguments):
        job = arguments["objective"]
        return plan(
            *(
                mutation(name, *after, idempotencyKey=f"{job}/{name}", locks=self.locks(f"{job}/{name}"))
                for name, after in {"a": "", "b": "a", "c": "a"}.items()
            )
        )

    def agent_execute(self, order):
        key = order["idempotencyKey"]
        with self.lock:
            job_id = key if self.keyed else f"{key}#{len(self.work)}"
            self.work.setdefault(job_id, Work(key, self.locks(key), time.monotonic()))
        return {"accepted": True, "jobId": job_id}

    def agent_status(self, arguments):
        work = self.work[arguments["jobId"]]
        if time.monotonic() < work.began + JOB_SECONDS:
            return {"status": "running"}
        work.ended = work.ended or time.monotonic()
        return {"status": "done"}

    def agent_cancel(self, arguments):
        work = self.work[arguments["jobId"]]
        work.ended = work.ended or time.monotonic()
        return {}
