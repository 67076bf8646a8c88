"""Runs a program, and ends all that it started: when it exits, on SIGTERM, or when the worker dies.

A script, started as the leader of a new process group: `keeper.py WORKER_PID COMMAND...`.
Coding agents give each command a group of its own, so on Linux this adopts orphans and follows parentage.
"""

import ctypes
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
POLL_SECONDS = 0.02
# A program gets this long after SIGTERM to save its session.
GRACE_SECONDS = 1


def children() -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(stat.parent.name))
    return found


def has_exited(program: int) -> bool:
    """Also reaps the adopted processes that have ended, and raises ChildProcessError if none is left."""
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == program:
            with suppress(OSError):
                os.write(2, f"\nIt exited with status {os.waitstatus_to_exitcode(ended[1])}.\n".encode())
            return True
    return False


def keep(worker: int, command: list[str]) -> None:
    told: list[bool] = []
    signal.signal(signal.SIGTERM, lambda *_: told.append(True))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        program = os.posix_spawn(command[0], command, os.environ, setsigdef=[signal.SIGPIPE])
    except OSError as error:
        sys.exit(f"{command[0]} could not be run: {error.strerror}.")
    while not (has_exited(program) or told or os.getppid() != worker):
        time.sleep(POLL_SECONDS)
    os.killpg(0, signal.SIGTERM)
    deadline = time.monotonic() + GRACE_SECONDS
    with suppress(ChildProcessError):
        while time.monotonic() < deadline:
            has_exited(program)
            time.sleep(POLL_SECONDS)
    # The children of each one that is killed become ours.
    while left := children():
        for pid in left:
            os.kill(pid, signal.SIGKILL)
        for pid in left:
            os.waitpid(pid, 0)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2:])
