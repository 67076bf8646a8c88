"""Keeps the web process and the cluster running, and ends them together."""

import gc
import logging
import multiprocessing
import signal
import sys
import time
from dataclasses import dataclass
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from socket import socket
from types import FrameType

import django
from django.apps import apps
from django.db import connections

from opc_site.cli.terminal import show, tell
from opc_site.worker.lifeline import GRACE_SECONDS, Lifeline

log = logging.getLogger(__name__)

# Forked parts start sooner and share the memory of Django. Only on Linux is that safe.
PROCESSES = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context()
ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
WATCH_SECONDS = 0.2
RESTART_SECONDS = 1


@dataclass
class Part:
    name: str
    process: BaseProcess
    started: float


def supervise(*, listener: socket | None, workers: int, greeting: str) -> None:
    """Runs a web process if there is a listener, and a cluster if there are workers, until told to end."""
    supervisor = Supervisor(listener, workers)
    try:
        parts = [
            supervisor.start(name) for name, wanted in [("web", listener), ("cluster", workers)] if wanted
        ]
        show(greeting)
        while not supervisor.signals:
            parts = [supervisor.revive(part) for part in parts]
            time.sleep(WATCH_SECONDS)
        tell("Stopping. Unfinished runs go on at the next start.")
    finally:
        supervisor.end()


class Supervisor:
    def __init__(self, listener: socket | None, workers: int) -> None:
        self.listener, self.workers = listener, workers
        self.lifeline = Lifeline()
        self.processes: list[BaseProcess] = []
        self.signals = 0
        for ending in ENDINGS:
            # Under nohup, the end of the terminal is not meant to be the end of OPC.
            if ending != signal.SIGHUP or signal.getsignal(ending) != signal.SIG_IGN:
                signal.signal(ending, self._hear)

    def start(self, name: str) -> Part:
        connections.close_all()
        # A collection writes to every object that it visits, which would unshare their pages.
        gc.freeze()
        # At the default of 700, a burst of runs sets off full collections over every imported module.
        gc.set_threshold(20_000)
        process = PROCESSES.Process(target=_run_part, args=(name, self.lifeline, self.listener, self.workers))
        process.start()
        self.processes = [*(each for each in self.processes if not _gone(each, 0)), process]
        return Part(name, process, time.monotonic())

    def revive(self, part: Part) -> Part:
        if part.process.is_alive() or time.monotonic() < part.started + RESTART_SECONDS:
            return part
        log.error("The %s process ended with code %s, and is restarted", part.name, part.process.exitcode)
        return self.start(part.name)

    def end(self) -> None:
        from opc_site.llm.embedded import stop_unused

        if self.listener:
            self.listener.close()
        self.lifeline.cut()
        deadline = time.monotonic() + GRACE_SECONDS + 1
        for process in self.processes:
            _gone(process, max(deadline - time.monotonic(), 0))
            process.kill()
            process.join()
        stop_unused()

    def _hear(self, number: int, frame: FrameType | None) -> None:
        self.signals += 1


def _gone(process: BaseProcess, seconds: float) -> bool:
    """Its forked children inherit the pipe that this waits on, so it is true only once they are gone too."""
    return bool(wait([process.sentinel], seconds))


def _run_part(name: str, lifeline: Lifeline, listener: socket | None, workers: int) -> None:
    # The terminal signals every process in the group, but only the supervisor is to act on that.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if not apps.ready:
        django.setup()
    if name == "web":
        from opc_site.cli.web import run_web

        assert listener
        lifeline.follow()
        run_web(listener)
    else:
        from opc_site.worker.cluster import run_cluster

        if listener:
            listener.close()
        run_cluster(workers=workers, supervisor=lifeline)
