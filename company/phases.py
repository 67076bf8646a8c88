"""A work item's phases, the one table of changes between them, and what follows from a phase."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Phase(models.TextChoices):
    QUEUED = "queued", _("Queued")
    WAITING_DEPENDENCIES = "waiting_dependencies", _("Waiting for other work")
    READY = "ready", _("Ready")
    RUNNING = "running", _("In progress")
    WAITING_FOR_PEER = "waiting_for_peer", _("Waiting for a colleague")
    WAITING_FOR_CHILDREN = "waiting_for_children", _("Waiting for its team")
    PAUSED = "paused", _("Paused")
    NEEDS_ATTENTION = "needs_attention", _("Needs attention")
    AWAITING_MANAGER_REVIEW = "awaiting_manager_review", _("In review")
    AWAITING_HUMAN = "awaiting_human", _("Waiting for you")
    READY_FOR_REWORK = "ready_for_rework", _("Sent back")
    APPROVED = "approved", _("Approved")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


class Column(models.TextChoices):
    TO_DO = "to_do", _("To do")
    IN_PROGRESS = "in_progress", _("In progress")
    IN_REVIEW = "in_review", _("In review")
    DONE = "done", _("Done")


class Progress(models.TextChoices):
    """As much of an item's phase as matters to those that depend on it."""

    UPCOMING = "upcoming", _("Not started")
    STARTED = "started", _("Started")
    APPROVED = "approved", _("Approved")
    LOST = "lost", _("Failed or cancelled")


RUNNABLE = frozenset({Phase.READY, Phase.READY_FOR_REWORK})
UPCOMING = RUNNABLE | {Phase.QUEUED, Phase.WAITING_DEPENDENCIES}
SETTLED = frozenset({Phase.APPROVED, Phase.FAILED, Phase.CANCELLED})
UNSETTLED = frozenset(Phase) - SETTLED

_GO_ON = {Phase.READY, Phase.WAITING_DEPENDENCIES}
_ONWARD: dict[Phase, set[Phase]] = {
    **{phase: {*UPCOMING, Phase.NEEDS_ATTENTION} for phase in UPCOMING - RUNNABLE},
    **{phase: {*UPCOMING, Phase.NEEDS_ATTENTION, Phase.RUNNING} for phase in RUNNABLE},
    Phase.RUNNING: {
        *(Phase.WAITING_FOR_PEER, Phase.WAITING_FOR_CHILDREN, Phase.AWAITING_MANAGER_REVIEW),
        *(Phase.AWAITING_HUMAN, Phase.NEEDS_ATTENTION, Phase.READY_FOR_REWORK, Phase.APPROVED, *_GO_ON),
    },
    Phase.WAITING_FOR_PEER: _GO_ON,
    Phase.WAITING_FOR_CHILDREN: _GO_ON,
    Phase.PAUSED: _GO_ON,
    Phase.NEEDS_ATTENTION: _GO_ON,
    Phase.FAILED: _GO_ON,
    Phase.AWAITING_MANAGER_REVIEW: {Phase.APPROVED, Phase.READY_FOR_REWORK, Phase.AWAITING_HUMAN},
    Phase.AWAITING_HUMAN: {Phase.APPROVED, Phase.READY_FOR_REWORK, Phase.READY},
}
TRANSITIONS: dict[str, frozenset[Phase]] = {
    **{
        phase: frozenset({*onward, Phase.PAUSED, Phase.FAILED, Phase.CANCELLED} - {phase})
        for phase, onward in _ONWARD.items()
    },
    Phase.APPROVED: frozenset({Phase.READY_FOR_REWORK}),
    Phase.CANCELLED: frozenset(),
}

COLUMNS: dict[str, Column] = {
    **dict.fromkeys(Phase, Column.IN_PROGRESS),
    **dict.fromkeys([*UPCOMING, Phase.PAUSED], Column.TO_DO),
    **dict.fromkeys([Phase.AWAITING_MANAGER_REVIEW, Phase.AWAITING_HUMAN], Column.IN_REVIEW),
    **dict.fromkeys(SETTLED, Column.DONE),
}
