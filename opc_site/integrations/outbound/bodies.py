"""Which events can be sent, and what each kind of destination is told of them."""

import re
from datetime import datetime
from typing import Any

import orjson
from django.urls import reverse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy

from opc_site.engine.checkpoints import CHECKPOINT_KINDS
from opc_site.engine.controls import Suspended
from opc_site.engine.models import Event, Run
from opc_site.integrations.models import Destination, DestinationKind

ASKED, TEST = "checkpoint.created", "test"
EVENTS = {
    ASKED: gettext_lazy("Something waits for a person"),
    "checkpoint.resolved": gettext_lazy("A person answered"),
    "checkpoint.cancelled": gettext_lazy("An answer is no longer needed"),
    "run.created": gettext_lazy("A run was created"),
    "run.running": gettext_lazy("A run started or went on"),
    "run.waiting": gettext_lazy("Only a person can move a run"),
    "run.stopped": gettext_lazy("A run was stopped"),
    "run.completed": gettext_lazy("A run completed"),
    "run.failed": gettext_lazy("A run failed"),
    "run.cancelled": gettext_lazy("A run was cancelled"),
}
OFFERED: dict[str, list[str]] = {
    DestinationKind.WEBHOOK: list(EVENTS),
    DestinationKind.NOTIFIER: [ASKED, "run.failed", "run.completed"],
}
DEFAULT = OFFERED | {DestinationKind.NOTIFIER: [ASKED, "run.failed"]}

# With the title and the link, this fits the shortest limit of any service: 1,000 characters.
EXCERPT_CHARACTERS = 600
# Where chat services would read a mention, a tag or a disguised link.
MARKUP = re.compile(r"(?<=[@<])(?=\S)|(?<=\])(?=\()")


def wants(destination: Destination, event: Event) -> bool:
    if destination.kind == DestinationKind.NOTIFIER and event.data.get("kind") == Suspended.name:
        # Whoever stopped the run knows.
        return False
    return event.type in destination.events


def body_for(destination: Destination, run: Run, event: Event) -> str:
    anchor = f"checkpoint-{event.data['id']}" if event.type == ASKED else f"run-{run.id}"
    link = destination.link(f"{reverse('session', args=[run.session_id])}#{anchor}")
    if destination.kind == DestinationKind.WEBHOOK:
        about = {"run": run.id, "session": run.session_id, "seq": event.seq, "url": link}
        return _webhook(event.type, event.at, **about, data=event.data)
    if event.type == ASKED:
        heading, text = CHECKPOINT_KINDS[event.data["kind"]].label, event.data["prompt"]
    else:
        heading, text = run.get_status_display(), run.error or run.answer
    return _notification(f"{heading}: {run.session}", text, link)


def test_body(destination: Destination, now: datetime) -> str:
    link = destination.link(reverse("inbox"))
    if destination.kind == DestinationKind.WEBHOOK:
        return _webhook(TEST, now, run=None, session=None, seq=None, url=link, data={})
    return _notification("A test from OPC", "Notifications will arrive here.", link)


def _webhook(event_type: str, at: datetime, **fields: Any) -> str:
    return orjson.dumps({"type": event_type, "timestamp": at, **fields}, default=str).decode()


def _notification(title: str, text: str, link: str) -> str:
    """The first line is the title."""
    excerpt = Truncator(_inert(text[: EXCERPT_CHARACTERS + 1])).chars(EXCERPT_CHARACTERS)
    return f"{_inert(' '.join(title.split()))}\n{excerpt}\n\n{link}"


def _inert(text: str) -> str:
    return MARKUP.sub("\N{ZERO WIDTH SPACE}", text)
