"""Shares a provider's slots between workers.

A worker hands a slot that it frees to its own next turn, sooner than another worker could see it free. So one
that is kept waiting says so, and those that were served since it last was leave a slot for it.
"""

import time
from collections.abc import Iterable

from opc_site.engine import bus
from opc_site.engine.clock import clock

# A worker that waits says so again well within this time.
HEEDED_SECONDS = 0.75


class Rivals:
    def __init__(self, shift_id: str) -> None:
        self.shift_id = shift_id
        # By provider: when this worker last got a slot.
        self.served_at: dict[str, float] = {}
        # By provider and shift: when that one last did, and until when it is taken to be waiting.
        self.waiting: dict[str, dict[str, tuple[float, float]]] = {}

    def served(self, provider: str) -> None:
        self.served_at[provider] = clock.now().timestamp()

    def pleas(self, providers: Iterable[str]) -> list[bus.Hint]:
        return [
            {"wants": provider, "shift": self.shift_id, "served": self.served_at.get(provider, 0)}
            for provider in providers
        ]

    def hear(self, plea: bus.Hint) -> None:
        if plea["shift"] != self.shift_id:
            shifts = self.waiting.setdefault(plea["wants"], {})
            shifts[plea["shift"]] = plea["served"], time.monotonic() + HEEDED_SECONDS

    def ahead(self, provider: str) -> int:
        """How many slots to leave free."""
        if not (shifts := self.waiting.get(provider)):
            return 0
        now = time.monotonic()
        shifts = self.waiting[provider] = {shift: plea for shift, plea in shifts.items() if plea[1] > now}
        return sum(served < self.served_at.get(provider, 0) for served, _until in shifts.values())
