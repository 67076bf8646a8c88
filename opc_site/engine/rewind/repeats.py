"""A turn that is done again may ask for what the original has done already, such as sending a message."""

from hashlib import sha256
from typing import Any

import orjson
from django.db.models import Q

from opc_site.engine.models import Action, ActionStatus, Fork, Run
from opc_site.tools.mcp.naming import SEPARATOR
from opc_site.tools.tool import Effect

BEGUN = (ActionStatus.RUNNING, ActionStatus.EXECUTED, ActionStatus.FAILED, ActionStatus.UNKNOWN)
# What an MCP server writes to is not copied with the workspace.
OUTSIDE = Q(effect=Effect.EXTERNAL) | Q(effect=Effect.WRITE, tool__contains=SEPARATOR)


def run_since(run: Run, seq: int) -> list[str]:
    """The calls that reached outside after this event, with those of the run's own originals."""
    calls = run.actions.filter(OUTSIDE, seq__gt=seq, status__in=BEGUN).values_list("tool", "arguments")
    return sorted({*_already_run(run), *(_digest(*call) for call in calls)})


def is_repeat(action: Action) -> bool:
    run = action.run
    return bool(run.copied_seq) and _digest(action.tool, action.arguments) in _already_run(run)


def _already_run(run: Run) -> list[str]:
    return Fork.objects.filter(run=run).values_list("already_run", flat=True).first() or []


def _digest(tool: str, arguments: dict[str, Any]) -> str:
    return sha256(orjson.dumps([tool, arguments], default=str, option=orjson.OPT_SORT_KEYS)).hexdigest()
