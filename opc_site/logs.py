"""Which run a log record is about."""

import logging
from contextvars import ContextVar
from typing import Any

# Set by a task for as long as it lasts. The threads that it starts inherit it.
about: ContextVar[dict[str, str]] = ContextVar("about")

PATH_IDS = {"session_id": "session", "run_id": "run", "turn_id": "turn"}


def facts_of(record: logging.LogRecord) -> dict[str, Any]:
    """From the task that logs, from the path of a request that failed, and from `extra={"facts": ...}`."""
    match = getattr(getattr(record, "request", None), "resolver_match", None)
    in_path = {fact: match.kwargs[name] for name, fact in PATH_IDS.items() if match and name in match.kwargs}
    return about.get({}) | in_path | getattr(record, "facts", {})
