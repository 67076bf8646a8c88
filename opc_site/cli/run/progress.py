"""Tells a run's events on stderr, one line each."""

import sys
import time

from opc_site.cli.terminal import tell
from opc_site.engine.models import Run
from opc_site.engine.narration import Narrator

WAIT_LINE_SECONDS = 5


class Progress:
    def __init__(self, run: Run) -> None:
        self.narrator = Narrator(run)
        self.last_wait, self.next_wait_at = "", 0.0

    def catch_up(self) -> None:
        for _seq, line in self.narrator.news():
            tell(line)

    def waiting(self, reason: str) -> None:
        """Says now and then why nothing moves. On a terminal the embedded model draws its own bar."""
        if not sys.stderr.isatty() and reason != self.last_wait and time.monotonic() >= self.next_wait_at:
            self.last_wait, self.next_wait_at = reason, time.monotonic() + WAIT_LINE_SECONDS
            tell(reason)
