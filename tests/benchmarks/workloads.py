"""The work that every engine is given, and the words in it."""

from dataclasses import dataclass, replace

# It is in the price list, so that OPC reserves and records money as well as tokens.
MODEL = "gpt-4.1-mini"
KEY = "benchmark-key-0123456789"
MANAGER, READER = "manager", "reader"
SEATS = ["seat-1", "seat-2", "seat-3", "seat-4"]
INSTRUCTIONS = "You advise a small company. Be exact and brief, and say what you could not verify."
QUESTION = "Should we open a second office next year? Weigh the cost, the hiring and the risk."
FINDING = "A second office pays for itself within two years. " * 5 + "So says this seat."
ANSWER = "Open the second office, and begin with a small team. " * 5 + "That is the answer."
FILES = {f"notes-{n}.txt": f"Line of the quarterly notes, part {n}.\n" * 25 for n in range(8)}


class Failure(Exception):
    """An engine did not do the work, so its time means nothing."""


@dataclass(frozen=True)
class Workload:
    # "loop": `size` calls in one turn. "roundtable": `size` runs. "board": one run of `size` items.
    shape: str
    size: int
    reply_seconds: float = 0

    @property
    def runs(self):
        return self.size if self.shape == "roundtable" else 1

    @property
    def calls(self):
        """How many of each kind the model server must see."""
        return {
            "loop": {"read_file": self.size - 1, "text": 1},
            "roundtable": {
                "dispatch": self.size,
                "submit_findings": self.size * len(SEATS),
                "text": self.size,
            },
            "board": {
                "delegate_work": 1,
                "submit_work": self.size,
                "submit_verdict": self.size,
                "submit_delivery": 1,
            },
        }[self.shape]

    def times(self, factor):
        return replace(self, size=max(round(self.size * factor), 2))

    def warm_up(self):
        return replace(self.times(0.1), reply_seconds=0)


COMPARED = {
    "loop": Workload("loop", 50),
    "burst": Workload("roundtable", 100),
    "wide": Workload("roundtable", 200, reply_seconds=1),
}
BOARDS = [Workload("board", 500), Workload("board", 5000)]
