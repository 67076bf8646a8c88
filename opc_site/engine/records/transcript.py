"""What was said in a turn, read back from its thread a few replies at a time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Left, Length
from django.urls import reverse

from opc_site.agents.runners import PROGRAM_TOOL
from opc_site.engine.models import Action, Call, Message, Turn

SHOWN_CHARACTERS = 10_000


@dataclass(frozen=True)
class Excerpt:
    text: str
    length: int
    # Where the whole text is.
    url: str

    @property
    def cut(self) -> bool:
        return self.length > len(self.text)


@dataclass
class ToolUse:
    name: str
    arguments: Excerpt
    # What the model was told, which for a long result is only its two ends.
    told: Excerpt | None = None
    action: Action | None = None
    result: Excerpt | None = None


@dataclass
class Step:
    """A reply, the model calls that it took to get it, and what came of it."""

    calls: list[Call]
    reply: Excerpt
    uses: list[ToolUse] = field(default_factory=list)
    # What the runtime said to a reply that called nothing, or before the next one.
    remarks: list[Excerpt] = field(default_factory=list)


def opening(turn: Turn) -> dict[str, Any]:
    """A system prompt is stored only when it changes, so it may belong to an earlier turn."""
    prompt = _messages(turn.messages.filter(role="user")).first()
    if prompt is None:
        return {}
    earlier = Message.objects.filter(thread_id=turn.thread_id, role="system", id__lt=prompt.id)
    system = _messages(earlier).last()
    later = turn.messages.filter(id__gt=prompt.id)
    if reply := later.filter(role="assistant").order_by("id").values_list("id", flat=True).first():
        later = later.filter(id__lt=reply)
    return {
        "system": system and _said(turn, system),
        "prompt": _said(turn, prompt),
        "additions": [_said(turn, message) for message in _messages(later)],
    }


def reply_marks(turn: Turn) -> list[tuple[int, int]]:
    """The id and seq of each reply. Calls and actions belong to a reply by their seq."""
    return list(turn.messages.filter(role="assistant").order_by("id").values_list("id", "seq"))


def steps(turn: Turn, marks: Sequence[tuple[int, int]], chosen: range) -> list[Step]:
    """The steps of the replies at these positions in `marks`."""
    if not chosen:
        return []
    messages = turn.messages.filter(id__gte=marks[chosen.start][0])
    actions = turn.actions.filter(seq__gt=marks[chosen.start][1])
    if chosen.stop < len(marks):
        messages = messages.filter(id__lt=marks[chosen.stop][0])
        actions = actions.filter(seq__lte=marks[chosen.stop][1])
    since = marks[chosen.start - 1][1] if chosen.start else 0
    calls = list(turn.calls.filter(seq__gt=since, seq__lte=marks[chosen[-1]][1]).order_by("seq"))
    waiting = list(_actions(actions).defer("arguments"))

    found: list[Step] = []
    uses: dict[str, ToolUse] = {}
    ends = iter([seq for _id, seq in marks[chosen.start + 1 :]])
    for message in _messages(messages).iterator(chunk_size=20):
        said = _said(turn, message)
        if message.role == "assistant":
            uses = {
                call_id: ToolUse(name, _excerpt(arguments, f"{said.url}?call={index}"))
                for index, (call_id, name, arguments) in enumerate(message.calls)
            }
            # Some servers give every reply's calls the same ids.
            until = next(ends, None)
            for action in waiting:
                if message.seq < action.seq <= (until or action.seq) and action.call_id in uses:
                    uses[action.call_id].action, uses[action.call_id].result = action, _result(action)
            found.append(Step([call for call in calls if since < call.seq <= message.seq], said))
            found[-1].uses, since = list(uses.values()), message.seq
        elif message.call_id in uses:
            uses[message.call_id].told = said
        else:
            found[-1].remarks.append(said)
    return found


def proposals(turn: Turn) -> list[ToolUse]:
    """The actions that the turn was given to carry out, which no model called."""
    return _uses(turn.actions.filter(call_id=""))


def program_actions(turn: Turn) -> list[ToolUse]:
    """What an external agent did with its own tools."""
    return _uses(turn.actions.filter(tool__startswith=PROGRAM_TOOL).exclude(call_id=""))


def _uses(actions: QuerySet[Action]) -> list[ToolUse]:
    return [
        ToolUse(
            action.tool,
            _excerpt(arguments_of(action), f"{_result(action).url}?arguments"),
            action=action,
            result=_result(action),
        )
        for action in _actions(actions)
    ]


def arguments_of(action: Action) -> str:
    return json.dumps(action.arguments, ensure_ascii=False)


def _messages(messages: QuerySet[Message]) -> QuerySet[Any]:
    return _starts(messages.defer("provider_data").order_by("id"), "text")


def _actions(actions: QuerySet[Action]) -> QuerySet[Any]:
    return _starts(actions.order_by("seq"), "result")


def _starts(rows: QuerySet[Any], name: str) -> QuerySet[Any]:
    """Leaves all but the start of a long text in the database."""
    return rows.defer(name).annotate(start=Left(name, SHOWN_CHARACTERS), length=Length(name))


def _said(turn: Turn, message: Any) -> Excerpt:
    return Excerpt(message.start, message.length, reverse("turn-message", args=[turn.id, message.id]))


def _result(action: Any) -> Excerpt:
    return Excerpt(action.start, action.length, reverse("turn-action", args=[action.turn_id, action.id]))


def _excerpt(text: str, url: str) -> Excerpt:
    return Excerpt(text[:SHOWN_CHARACTERS], len(text), url)
