"""What a server tells the processes that wait for it: JSON lines, of which the last one counts."""

import json
import os
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class State:
    progress: str = ""
    percent: int | None = None
    base_url: str = ""
    api_key: str = ""
    name: str = ""
    window: int = 0
    slots: int = 0
    error: str = ""
    retryable: bool = False
    ended: bool = False


def write_state(fd: int, state: State) -> None:
    os.write(fd, json.dumps(asdict(state)).encode() + b"\n")


def read_state(fd: int) -> State:
    # What follows the last newline is still being written.
    lines = os.pread(fd, os.fstat(fd).st_size, 0).rsplit(b"\n", 2)[:-1]
    return State(**json.loads(lines[-1])) if lines else State()
