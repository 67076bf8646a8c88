"""Runs an MCP server's command for as long as the process that asked for it lives.

A script, started as the leader of a new process group: `keeper.py PARENT_PID MESSAGE_BYTES COMMAND...`.
A killed worker cannot clean up, and many servers outlive their input, so this ends the group for it.
It also bounds each message, which the MCP package would read into the worker's memory whole.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO

GRACE_SECONDS = 2


def report(text: str) -> None:
    with suppress(BrokenPipeError):
        os.write(2, f"\n{text}\n".encode(errors="replace"))


def relay(messages: IO[bytes], limit: int, done: threading.Event) -> None:
    with suppress(OSError):
        while line := messages.readline(limit + 1):
            if len(line) > limit:
                report(f"It sent a message of more than {limit:,} bytes.")
                break
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
    done.set()


def keep(parent: int, limit: int, command: list[str]) -> None:
    done = threading.Event()
    # The group's signal reaches this process too, and it has to see the others out.
    signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        server = subprocess.Popen(command, stdout=subprocess.PIPE)
    except OSError as error:
        report(f"{command[0]} could not be run: {error.strerror}.")
        return
    threading.Thread(target=relay, args=(server.stdout, limit, done), daemon=True).start()
    while os.getppid() == parent and server.poll() is None and not done.wait(0.2):
        pass
    # Its last answer may still be on the way, and its exit status just behind that.
    done.wait(0.2)
    with suppress(subprocess.TimeoutExpired):
        report(f"It exited with status {server.wait(0.2)}.")
    os.killpg(0, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        server.wait(GRACE_SECONDS)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    keep(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
