"""Sessions and runs as plain JSON values. They are polled often, so no serializer is in the way."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from decimal import Decimal
from typing import Any

from opc_site.engine.models import Run, Session
from opc_site.engine.modes import MODES
from opc_site.engine.receipts import receipt_of


def describe_sessions(sessions: Sequence[Session]) -> list[dict[str, Any]]:
    by_mode = defaultdict(list)
    for session in sessions:
        by_mode[session.mode].append(session)
    own: dict[str, dict[str, Any]] = {}
    for mode, alike in by_mode.items():
        own |= MODES[mode].describe_sessions(alike)
    return [
        {
            "id": session.id,
            "mode": session.mode,
            "title": session.title,
            "write_policy": session.write_policy,
            "budget_tokens": session.budget_tokens,
            "budget_usd": _dollars(session.budget_usd),
            "max_calls": session.max_calls,
            "created_at": _moment(session.created_at),
            "active_at": _moment(session.active_at),
            "archived_at": _moment(session.archived_at),
            **own.get(session.id, {}),
        }
        for session in sessions
    ]


def describe_runs(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Each run's session must be loaded with it."""
    by_mode = defaultdict(list)
    for run in runs:
        by_mode[run.session.mode].append(run)
    own: dict[str, dict[str, Any]] = {}
    for mode, alike in by_mode.items():
        own |= MODES[mode].describe_runs(alike)
    return [
        {
            "id": run.id,
            "session": run.session_id,
            "number": run.number,
            "goal": run.goal,
            "status": run.status,
            "answer": run.answer,
            "error": run.error,
            "partial_failure": run.partial_failure,
            "seats": [],
            "unverified": [],
            "usage": {
                "input_tokens": run.input_tokens,
                "output_tokens": run.output_tokens,
                "cached_tokens": run.cached_tokens,
                "cost_usd": _dollars(run.cost_usd),
            },
            "budget_tokens": run.budget_tokens,
            "budget_usd": _dollars(run.budget_usd),
            "last_seq": run.last_seq,
            "created_at": _moment(run.created_at),
            "finished_at": _moment(run.finished_at),
            **own.get(run.id, {}),
        }
        for run in runs
    ]


def describe_run(run: Run) -> dict[str, Any]:
    """One run in full, with its receipt."""
    [described] = describe_runs([run])
    receipt = receipt_of(run, described)
    return described | {"receipt": asdict(receipt) | {"cost_usd": _dollars(receipt.cost_usd)}}


def _dollars(amount: Decimal | None) -> float | None:
    return None if amount is None else float(amount)


def _moment(moment: datetime | None) -> str | None:
    return moment.isoformat().replace("+00:00", "Z") if moment else None
