"""A line in the log for each step of a run, once it is committed. It never holds what anyone wrote."""

import logging
from functools import partial

from django.db import transaction

from opc_site.engine.models import Event, Run

log = logging.getLogger(__name__)

TOPICS = ("run", "turn", "call", "action", "checkpoint")
FACTS = (
    *("turn", "agent", "kind", "model", "outcome", "tool", "decision"),
    *("input_tokens", "output_tokens", "cost_usd"),
)


def log_event(run: Run, event: Event) -> None:
    if not log.isEnabledFor(logging.INFO):
        return
    topic, _dot, happened = event.type.partition(".")
    if topic in TOPICS and happened != "updated":
        facts = {"team": run.team_id, "session": run.session_id, "run": run.id, "seq": event.seq}
        facts |= {topic: event.data["id"]} | {name: event.data[name] for name in FACTS if name in event.data}
        transaction.on_commit(partial(log.info, event.type, extra={"facts": facts}))
