"""What an MCP client is told of a run: enough to act on, and short enough for a model to read."""

from collections import deque
from typing import Any

from opc_site.clients.following import AT_WORK
from opc_site.clients.links import session_link
from opc_site.engine.api.descriptions import describe_run
from opc_site.engine.models import Run, RunStatus
from opc_site.engine.narration import Narrator
from opc_site.engine.steering import is_question
from opc_site.text import clip

LISTED = 50
PROMPT_BYTES = 4000


class Watch:
    """A run that a call waits for, for up to `seconds`. Progress is told from the event past `after`."""

    def __init__(self, run: Run, *, seconds: float = 0, after: int = 0) -> None:
        self.run, self.seconds, self.after = run, seconds, after
        self.narrator = Narrator(run)
        self.progress: deque[str] = deque(maxlen=LISTED)

    @property
    def at_work(self) -> bool:
        return self.run.status in AT_WORK

    def look(self) -> list[tuple[int, str]]:
        """Reads the run anew, and gives the latest of its new lines."""
        self.run = Run.objects.select_related("session").get(id=self.run.id)
        news = [(seq, line.strip()) for seq, line in self.narrator.news() if seq > self.after][-LISTED:]
        self.progress.extend(line for _seq, line in news)
        return news

    def report(self, origin: str) -> dict[str, Any]:
        run, described = self.run, describe_run(self.run)
        waiting = [
            {
                "kind": each.kind,
                "prompt": clip(each.prompt, PROMPT_BYTES),
                "needs": "an answer" if is_question(each) else "a person",
            }
            for each in run.checkpoints.filter(closed_at=None).order_by("-seq")[:LISTED]
        ]
        report = {
            **{
                name: described.get(name)
                for name in ("answer", "error", "disagreements", "unverified", "usage")
            },
            "caveats": described["receipt"]["caveats"],
            "changed_files": [file["path"] for file in described["receipt"]["files"][:LISTED]],
            "waiting_for": waiting,
            "progress": list(self.progress),
            "last_seq": self.narrator.seq,
            "url": session_link(origin, run.session_id),
            "next": self._next(waiting),
        }
        return {"run": run.id, "status": run.status, **{name: told for name, told in report.items() if told}}

    def _next(self, waiting: list[dict[str, str]]) -> str:
        if any(each["needs"] == "an answer" for each in waiting):
            return "Answer the first question in `waiting_for` with send_message."
        if waiting:
            return "A person must decide, at `url`. Tell the user, and call get_run afterwards."
        if self.at_work:
            return "Call get_run, with `after` set to `last_seq`."
        return "A person can retry it, at `url`." if self.run.status == RunStatus.FAILED else ""
