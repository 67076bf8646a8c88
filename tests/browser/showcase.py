"""A script for the model that reads like real work: one roundtable, and one goal for the software team."""

import re
import threading

from tests.browser.studio import delegate, verdict
from tests.support.model_server import call, say

QUESTION = "Should our two-person team move from one VM to Kubernetes?"
GOAL = "Build a tool that turns our bank's CSV export into a monthly expense report."

VIEWS = {
    "analyst": (
        "Not on cost. A managed cluster about triples the bill, and the VM is mostly idle.",
        [
            "Three nodes and a load balancer replace one machine.",
            "Traffic could grow fivefold before it matters.",
        ],
        "Growth is the wrong trigger. Move when you run more than five services.",
    ),
    "skeptic": (
        "The real risk is the single machine, and Kubernetes is a costly way to remove it.",
        [
            "Nobody has tried to restore the backups.",
            "Two people cannot keep a cluster upgraded and be on call.",
        ],
        "A second VM is no help while the database has no replica.",
    ),
    "strategist": (
        "Keep the option open: put the app in a container now, and decide when you hire.",
        ["A container runs unchanged on a VM or a cluster.", "Your time belongs to the product."],
        None,
    ),
}
ANSWER = """**Not yet.** One machine can fail, but there are cheaper cures than a cluster.

1. **Restore a backup this week.** It has never been tried, and it is your largest risk.
2. **Move the database to a managed service** with a replica.
3. **Put the app in a container**, so that a later move is a small one.

Look again when you run more than five services, or when a third engineer can share the on-call duty."""
PARSER = """import csv
from decimal import Decimal


def read(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return [(row["Date"][:7], row["Category"], Decimal(row["Amount"])) for row in csv.DictReader(file)]
"""
REPORT = """from collections import Counter


def totals(rows):
    spent = Counter()
    for month, category, amount in rows:
        spent[month, category] += amount
    return spent
"""
DELIVERY = """The tool reads the bank's export and totals it **by month and category**.

- `parser.py` reads the export. Amounts are exact decimals, and refunds lower the total.
- `report.py` adds them up.
- `README.md` says how to run it.

It assumes one currency."""


def item(key, role, title, brief, **fields):
    return {"key": key, "role": role, "title": title, "brief": brief, **fields}


def writes(path, content, summary):
    return [
        call("write_file", path=path, content=content),
        call("submit_work", summary=summary, files=[path]),
    ]


class Showcase:
    """The report is held halfway until `finish` is set."""

    def __init__(self, *, pace):
        """Each reply takes `pace` seconds."""
        self.pace, self.instructions = pace, {}
        self.finish = threading.Event()
        write, submit = writes(
            "report.py", REPORT, "Totals are grouped by month, then by category, with the largest first. " * 2
        )
        self.lead = [
            delegate(
                item(
                    "build",
                    "tech-lead",
                    "Build the report tool",
                    "A small Python tool, with no dependencies.",
                ),
                item("guide", "writer", "Write the README", "How to run it.", depends_on=["build"]),
            ),
            call("submit_delivery", summary=DELIVERY, files=["parser.py", "report.py", "README.md"]),
        ]
        self.work = {
            "Build the report tool": [
                delegate(
                    item(
                        "parse",
                        "engineer",
                        "Parse the bank's export",
                        "Read the CSV into rows of month, category and amount.",
                        acceptance=["Amounts are exact", "Refunds are negative"],
                        checks=[{"file": "parser.py"}],
                    ),
                    item("cases", "tester", "List the awkward cases", "What real exports hold."),
                    item(
                        "total",
                        "engineer",
                        "Total by month and category",
                        "Add up the parsed rows.",
                        depends_on=["parse"],
                        checks=[{"file": "report.py"}],
                    ),
                    item(
                        "test",
                        "tester",
                        "Test a year of data",
                        "Use the cases.",
                        depends_on=["total", "cases"],
                    ),
                ),
                call("submit_work", summary="The parser and the report are written and tested."),
            ],
            "Parse the bank's export": [
                *writes("parser.py", PARSER.replace("Decimal(", "float("), "It reads the export."),
                *writes("parser.py", PARSER, "Amounts are now exact decimals."),
            ],
            "List the awkward cases": [
                call("submit_work", summary="Refunds, a byte-order mark, an empty month.")
            ],
            "Total by month and category": [write, submit.after(self.finish)],
            "Test a year of data": [call("submit_work", summary="All twelve months match the statements.")],
            "Write the README": writes(
                "README.md", "# Expenses\n\nRun `python report.py`.\n", "It is written."
            ),
        }
        self.objections = {
            "Parse the bank's export": [verdict("reject", "Floats lose cents.", "Use Decimal")]
        }

    def start_company(self, api):
        session = api.post("sessions/", {"mode": "company", "organization": "software-team"})
        return api.post(f"sessions/{session['id']}/messages/", {"text": GOAL})["run"]

    def start_roundtable(self, api):
        self.instructions = {slug: api.get(f"agents/opc-{slug}/")["instructions"][:200] for slug in VIEWS}
        return api.ask(QUESTION, manager="opc-moderator", seats=[f"opc-{slug}" for slug in VIEWS])

    def __call__(self, request):
        reply = self.reply(request)
        return reply and reply.after(reply.hold or self.pace)

    def reply(self, request):
        agent = next((slug for slug, words in self.instructions.items() if words in request.system), None)
        named = re.search(r"(?:Your|The) item \(\w+\): (.+)", request.text)
        title = named and named[1]
        if "dispatch" in request.tools:
            briefs = zip(
                VIEWS,
                ("Compare the costs.", "Find what could go wrong.", "Look two years ahead."),
                strict=True,
            )
            return call(
                "dispatch",
                mode="parallel",
                reason="The choice turns on cost, risk and timing.",
                assignments=[{"agent": f"opc-{slug}", "goal": goal} for slug, goal in briefs],
            )
        if "submit_findings" in request.tools:
            return call("submit_findings", summary=VIEWS[agent][0], findings=VIEWS[agent][1], done=True)
        if "submit_cross_review" in request.tools:
            objections = list(filter(None, VIEWS[agent][2:]))
            return call(
                "submit_cross_review", agreements=["A cluster is too early."], disagreements=objections
            )
        if "submit_verdict" in request.tools:
            objections = self.objections.get(title)
            return objections.pop() if objections else verdict("approved", "It meets the brief.")
        if QUESTION in request.text:
            return say(ANSWER)
        replies = self.work.get(title, self.lead)
        working = {"submit_work", "submit_delivery"} & set(request.tools)
        return replies.pop(0) if working and replies else None
