"""The text that turns have streamed so far, for whoever starts to watch in the middle."""

import time
from collections.abc import Collection
from dataclasses import dataclass

from opc_site.engine.bus import Hint

# No hint says that a turn has ended, so those of runs that nobody watches go once they are the oldest.
KEPT = 2000


@dataclass(frozen=True, slots=True)
class Draft:
    run_id: str
    agent: str
    heard_at: float
    text: str = ""
    # Where `text` starts in the reply. Past 0 if this process missed the beginning.
    offset: int = 0
    progress: str = ""


class Drafts:
    def __init__(self) -> None:
        self.by_turn: dict[str, Draft] = {}
        # Streamed text names only its run. This has the subject of the pages that show each run.
        self.shown_in: dict[str, str] = {}

    def show(self, *, run_id: str, subject: str) -> None:
        """Notes the one run, if any, whose text the subject's pages take."""
        self.shown_in = {run: shown for run, shown in self.shown_in.items() if shown != subject}
        if run_id:
            self.shown_in[run_id] = subject

    def hear(self, hint: Hint) -> None:
        before = self.by_turn.pop(hint["turn"], None)
        text, offset = hint.get("text", ""), hint.get("offset", 0)
        if before and offset and offset == before.offset + len(before.text):
            text, offset = before.text + text, before.offset
        self.by_turn[hint["turn"]] = Draft(
            hint["run"], hint["agent"], time.monotonic(), text, offset, hint.get("progress", "")
        )
        if len(self.by_turn) > KEPT:
            del self.by_turn[next(iter(self.by_turn))]

    def progress(self) -> dict[str, str]:
        return {turn: draft.progress for turn, draft in self.by_turn.items() if draft.progress}

    def forget(self, run_id: str, *, except_for: Collection[str], before: float) -> None:
        """Drops what turns said that have since stopped, so that a new attempt does not start with it."""
        self.by_turn = {
            turn: draft
            for turn, draft in self.by_turn.items()
            if draft.run_id != run_id or turn in except_for or draft.heard_at > before
        }
