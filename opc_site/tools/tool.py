"""What a tool is: a description for models, a rating for the gate, and a function."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _


class Effect(models.TextChoices):
    READ = "read", _("Reads")
    WRITE = "write", _("Writes")
    EXTERNAL = "external", _("Reaches outside")


class Risk(models.IntegerChoices):
    R0 = 0, _("R0: only reads")
    R1 = 1, _("R1: can be undone")
    R2 = 2, _("R2: contained")
    R3 = 3, _("R3: may do lasting harm")


@dataclass(frozen=True)
class Caller:
    """Who is acting, and where."""

    team_id: str
    session_id: str
    thread_id: str
    agent: str
    action_id: str
    # Every tool name that the agent was given.
    grants: frozenset[str] = frozenset()


@dataclass(frozen=True)
class FileChange:
    path: str
    # Content hashes in the session's store. Empty where the file did not, or no longer does, exist.
    before: str
    after: str
    size: int


@dataclass(frozen=True)
class Outcome:
    # For the record, up to 1 MB. The engine cuts it further for the model.
    text: str
    failed: bool = False
    changes: tuple[FileChange, ...] = ()
    # The hash of the workspace's manifest after an action that can write.
    manifest: str = ""


class ToolError(Exception):
    """The action failed, for a reason that the model is told."""


class OutcomeUnknown(Exception):
    """The request went out and no answer came, so it may or may not have taken effect."""

    # What happened to the workspace meanwhile, as in an outcome.
    changes: tuple[FileChange, ...] = ()
    manifest = ""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    effect: Effect
    risk: Risk
    # Never blocks the event loop, never uses the database, and cleans up when it is cancelled.
    run: Callable[[Caller, dict[str, Any]], Awaitable[Outcome]] = field(repr=False)
    # Running it twice is the same as running it once.
    idempotent: bool = False
    # It reaches outside only to read, so a read-only session allows it.
    looks_up: bool = False
