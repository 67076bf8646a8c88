"""Runs one command to its end, on a thread that is its parent for as long as it lives."""

import json
import os
import selectors
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

from opc_site import limits
from opc_site.tools.shell import usage
from opc_site.tools.shell.output import Output
from opc_site.tools.shell.sandbox import environment, sandbox_command
from opc_site.tools.tool import Outcome

TICK_SECONDS = 0.1

# Standard input is a pipe that only the worker holds open, so it ends when the worker dies, even by
# SIGKILL. The wrapper's own messages are dropped; the command's errors join its output.
WRAPPER = """
exec 3<&0 </dev/null 2>/dev/null
{limits}
{{ read -r -u 3; kill -KILL 0; }} >/dev/null &
bash -c "$1" bash 2>&1 3<&-
exit $?
"""


class Command:
    def __init__(self, text: str, *, workspace: Path, sandboxed: bool, network: bool) -> None:
        self.text = text
        self.workspace = workspace
        self.sandboxed = sandboxed
        self.network = network
        self.cancelled = threading.Event()
        self._output = Output()
        self._first_process: int | None = None

    def run(self) -> Outcome:
        if self.cancelled.is_set():
            return Outcome("[Stopped: it was cancelled.]", failed=True)
        with self._start_sandboxed() if self.sandboxed else self._start_plain() as process:
            assert process.stdout
            pipe = process.stdout.fileno()
            os.set_blocking(pipe, False)
            try:
                stopped = self._watch(process, pipe)
            finally:
                self._end(process)
            # Bounded, because outside a sandbox a child that left the group can go on writing.
            for _ in range(16):
                self._read(pipe)
        text, code = self._output.text(), process.returncode
        ending = f"[Stopped: {stopped}.]" if stopped else f"[Exit code {code}.]"
        if text and not stopped and code == 0:
            return Outcome(text)
        return Outcome(f"{text.rstrip()}\n{ending}".lstrip("\n"), failed=bool(stopped or code))

    def _start_sandboxed(self) -> subprocess.Popen[bytes]:
        sandbox = sandbox_command(workspace=self.workspace, network=self.network)
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb") as info:
            try:
                process = self._start([*sandbox, "--info-fd", str(writing)], "/tmp", (writing,))
            finally:
                os.close(writing)
            if report := info.read():
                self._first_process = json.loads(report)["child-pid"]
        return process

    def _start_plain(self) -> subprocess.Popen[bytes]:
        return self._start([], str(self.workspace), ())

    def _start(self, prefix: list[str], home: str, descriptors: tuple[int, ...]) -> subprocess.Popen[bytes]:
        # The limit on data leaves alone the address space that Node, Go and Java reserve and never use.
        bounds = {"c": 0, "f": limits.SHELL_FILE_BYTES // 1024, "d": limits.SHELL_MEMORY_BYTES // 1024}
        if self.sandboxed:
            # It counts threads too. Outside a sandbox it would count the server's as well.
            bounds["u"] = limits.SHELL_PROCESSES * 4
        wrapper = WRAPPER.format(
            limits="; ".join(f"ulimit -{flag} {value}" for flag, value in bounds.items())
        )
        return subprocess.Popen(
            [*prefix, "bash", "--norc", "-c", wrapper, "bash", self.text],
            cwd=self.workspace,
            env=environment(home=home),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=descriptors,
            start_new_session=True,
        )

    def _watch(self, process: subprocess.Popen[bytes], pipe: int) -> str:
        """Collects output until the command ends, or gives the reason for which it must be stopped."""
        started = checked = time.monotonic()
        with selectors.DefaultSelector() as selector:
            selector.register(pipe, selectors.EVENT_READ)
            while process.poll() is None:
                if selector.select(TICK_SECONDS) and not self._read(pipe):
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(TICK_SECONDS)
                now = time.monotonic()
                if self.cancelled.is_set():
                    return "it was cancelled"
                if now - started > limits.SHELL_SECONDS:
                    return f"it ran for more than {limits.SHELL_SECONDS:g} seconds"
                if self._output.size > limits.SHELL_OUTPUT_BYTES:
                    return f"it printed more than {limits.SHELL_OUTPUT_BYTES // limits.MB} MB"
                if self._first_process and now - checked >= TICK_SECONDS:
                    if reason := usage.exceeded(self._first_process):
                        return reason
                    checked = time.monotonic()
        return ""

    def _read(self, pipe: int) -> bool:
        try:
            data = os.read(pipe, 64 * 1024)
        except BlockingIOError:
            return False
        self._output.add(data)
        return bool(data)

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if self._first_process is None:
                os.killpg(process.pid, signal.SIGKILL)
            elif process.poll() is None:
                # Bubblewrap then exits by itself, and only once the kernel has ended all the others.
                os.kill(self._first_process, signal.SIGKILL)
        process.wait()
