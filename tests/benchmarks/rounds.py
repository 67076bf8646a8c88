"""Times one engine on one workload, at the model server, and checks that it did the work."""

import json
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from http.client import HTTPConnection
from statistics import median

from tests.benchmarks.children import child
from tests.benchmarks.meters import cpu_seconds
from tests.benchmarks.workloads import Failure


@dataclass(frozen=True)
class Timing:
    calls: int
    seconds: float
    # From the end of a reply to the next request. It has a meaning only where calls follow one another.
    gap_seconds: float
    # Seconds of CPU, for each group of processes.
    cpu: dict


class Model:
    def __init__(self, process):
        self.pid, self.port = process.pid, int(process.stdout.readline())
        self.root = f"http://127.0.0.1:{self.port}"
        self.url = f"{self.root}/v1"

    def ask(self, control, body=None):
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST", f"/{control}", json.dumps(body))
            return json.load(connection.getresponse())


@contextmanager
def scripted_model():
    with child("model_process") as process:
        yield Model(process)


def time_round(model, engine, workload):
    engine.prepare(workload)
    groups = engine.processes()
    before = {name: cpu_seconds(processes) for name, processes in groups.items()}
    database_before = engine.database.cpu_seconds()
    model.ask("begin", asdict(workload))
    engine.start(workload)
    model.ask("wait")
    engine.settle()
    cpu = {name: cpu_seconds(processes) - before[name] for name, processes in groups.items()}
    if database_before is not None:
        cpu["database"] = engine.database.cpu_seconds() - database_before
    log = model.ask("log")
    if log["faults"]:
        raise Failure(log["faults"][0])
    engine.verify(workload)
    asked, answered = log["asked"], log["answered"]
    if log["kinds"] != workload.calls or len(asked) != len(answered):
        raise Failure(f"{len(asked)} requests got the replies {log['kinds']}, not {workload.calls}")
    gap = median(request - reply for reply, request in zip(answered, asked[1:], strict=False))
    return Timing(len(asked), answered[-1], gap, cpu)
