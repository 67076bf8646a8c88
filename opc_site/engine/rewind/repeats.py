"""A turn that is done again may ask for what the original has done already, such as sending a message."""

from datetime import datetime
from hashlib import sha256
from typing import Any

import orjson
from django.db.models import Q

from opc_site.engine.models import Action, ActionStatus, Fork
from opc_site.engine.rewind.points import Point
from opc_site.tools.mcp.naming import SEPARATOR
from opc_site.tools.tool import Effect

BEGUN = (ActionStatus.RUNNING, ActionStatus.EXECUTED, ActionStatus.FAILED, ActionStatus.UNKNOWN)
# What an MCP server writes to is not copied with the workspace.
OUTSIDE = Q(effect=Effect.EXTERNAL) | Q(effect=Effect.WRITE, tool__contains=SEPARATOR)


def run_since(point: Point) -> list[str]:
    """The session's calls that reached outside after the point, with those of its own originals."""
    run = point.turn.run
    inherited = Fork.objects.filter(session=run.session_id).values_list("already_run", flat=True).first()
    later = Q(run=run, seq__gt=point.seq) | _unfinished_at(point.at)
    return sorted({*(inherited or ()), *_sent(run.session_id, later)})


def is_repeat(action: Action) -> bool:
    run = action.run
    forks = Fork.objects.filter(run=run).values_list("already_run", "origin__session_id")
    if not run.copied_seq or not (fork := forks.first()):
        return False
    already_run, original = fork
    digest = _digest(run.session_id, action.tool, action.arguments)
    # The original may have gone on since the fork was made.
    since = Q(tool=action.tool) & _unfinished_at(run.session.created_at)
    return digest in already_run or bool(original and digest in _sent(original, since))


def _unfinished_at(moment: datetime) -> Q:
    return Q(finished_at=None) | Q(finished_at__gte=moment)


def _sent(session_id: str, which: Q) -> set[str]:
    actions = Action.objects.filter(OUTSIDE, which, run__session=session_id, status__in=BEGUN)
    return {_digest(session_id, *call) for call in actions.values_list("tool", "arguments")}


def _digest(session_id: str, tool: str, arguments: dict[str, Any]) -> str:
    """A command may name its workspace, whose path has the session's id."""
    call = orjson.dumps([tool, arguments], default=str, option=orjson.OPT_SORT_KEYS)
    return sha256(call.replace(session_id.encode(), b"")).hexdigest()
