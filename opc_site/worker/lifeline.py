"""Ties processes to the one that started them, so that they end when it says so or when it dies."""

import os
import signal
import threading
import time
from multiprocessing import Pipe
from multiprocessing.connection import wait

from django.conf import settings

# How long a process may take to end by itself. It is longer than a shift's drain.
GRACE_SECONDS = settings.OPC_DRAIN_SECONDS + 5


class Lifeline:
    """A pipe that nobody writes to. The system closes it if its owner is killed."""

    def __init__(self) -> None:
        self.reader, self.writer = Pipe(duplex=False)

    def cut(self) -> None:
        self.writer.close()

    def hold(self) -> None:
        """A child calls this first, since its own copy of the owner's end would keep the pipe open."""
        self.writer.close()

    def follow(self) -> None:
        """Holds it, and sends this process SIGTERM once it is cut."""
        self.hold()
        threading.Thread(target=self._end_when_cut, name="opc-lifeline", daemon=True).start()

    def _end_when_cut(self) -> None:
        wait([self.reader])
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)
