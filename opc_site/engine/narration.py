"""A run's events in words, one line each."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from opc_site.agents.models import Agent
from opc_site.engine.models import Event, Run
from opc_site.engine.modes import mode_of

LINE_CHARACTERS = 300

# By event type. The fields are those of the event's row, as the events so far have left it.
LINES = {
    "discussion.speaking": "The experts are answering.",
    "discussion.reviewing": "The experts are reviewing each other.",
    "discussion.answering": "Writing the answer.",
    "discussion.planning": "Asking for a plan.",
    "plan.created": "{provider} has planned: {label}",
    "task.running": "  {key} has started: {label}",
    "task.succeeded": "  {key} has succeeded.",
    "task.failed": "  {key} failed. {error}",
    "task.skipped": "  {key} is skipped.",
    "task.cancelled": "  {key} is cancelled. {error}",
    "seat.created": "  {agent} is chosen. {goal}",
    "seat.completed": "  {agent} has answered.",
    "seat.failed": "  {agent} failed. {error}",
    "seat.timed_out": "  {agent} ran out of time.",
    "seat.missing": "  {agent} gave no answer.",
    "action.running": "  {agent} runs {tool}.",
    "action.failed": "  {agent}'s {tool} failed.",
    "action.refused": "  {agent}'s {tool} was refused.",
    "note.created": "A person adds: {text}",
}
TURN_LINES = {
    "dispatch": "{agent} is choosing experts.",
    "recruit": "{agent} is drafting an organization.",
    "distil": "The run is complete. {agent} is drawing lessons from it.",
}
# A company's work items, by their kind and then by what happened.
ITEM_LINES = {
    "intake": {"running": "{role} is planning."},
    "delivery": {"running": "{role} is preparing the delivery."},
    "work": {
        "created": "  {key} goes to {role}: {title}",
        "running": "  {key}: {role} is at work.",
        "waiting_for_peer": "  {key} waits for a colleague.",
        "waiting_for_children": "  {key} waits for the work that it delegated.",
        "awaiting_manager_review": "  {key} is in review.",
        "awaiting_human": "  {key} waits for a person.",
        "ready_for_rework": "  {key} is sent back.",
        "needs_attention": "  {key} needs attention. {cause}",
        "paused": "  {key} is paused.",
        "approved": "  {key} is approved.",
        "failed": "  {key} failed. {cause}",
        "cancelled": "  {key} is cancelled. {cause}",
    },
}


class Narrator:
    def __init__(self, run: Run) -> None:
        self.run, self.seq = run, 0
        self.rows: dict[str, dict[str, Any]] = defaultdict(lambda: defaultdict(str))
        self._read_names()

    def _read_names(self) -> None:
        titles = mode_of(self.run).role_titles(self.run)
        self.names = {"agent": agent_names(self.run), "role": titles, "reviewer": titles}

    def news(self) -> Iterator[tuple[int, str]]:
        """The lines since the last call, each after its event's number."""
        for event in self.run.events.filter(seq__gt=self.seq).defer("undo", "at").order_by("seq"):
            self.seq = event.seq
            if event.type == "board.created":
                self._read_names()
            row = self.rows[event.data.get("id", "")]
            row.update(event.data)
            for field in self.names.keys() & event.data.keys():
                row[field] = self.names[field].get(row[field], row[field])
            if line := _line(event, row).format_map(row).rstrip().replace("\n", " "):
                yield event.seq, line if len(line) <= LINE_CHARACTERS else f"{line[:LINE_CHARACTERS]}…"


def agent_names(run: Run) -> dict[str, str]:
    return dict(Agent.objects.filter(team_id=run.team_id).values_list("slug", "name"))


def _line(event: Event, row: dict[str, Any]) -> str:
    if event.type == "work_item.approved" and row["unverified"]:
        return "  {key} is closed as unverified."
    if event.type.startswith("work_item."):
        return ITEM_LINES[row["kind"]].get(event.type.partition(".")[2], "")
    if event.type == "review_card.rejected" and (row["summary"] or row["issues"]):
        return "  {reviewer} objects: {summary}" if row["summary"] else "  {reviewer} objects: {issues[0]}"
    if event.type == "turn.created":
        return TURN_LINES.get(row["kind"], "")
    if event.type == "turn.ready" and event.data.get("on_fallback"):
        return "  {agent} turns to its fallback model. {error}"
    if event.type == "turn.ready" and event.data.get("error"):
        return "  {agent} will try again. {error}"
    if event.type.startswith("discussion.") and event.data.get("refusal"):
        return "The plan was refused: {refusal}"
    if event.type.startswith("discussion.") and event.data.get("reason"):
        return f"{{reason}} {LINES.get(event.type, '')}"
    return LINES.get(event.type, "")
