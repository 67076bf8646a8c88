"""Turns the rows of a past, in memory, into those of a new session."""

import secrets
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db import models
from django.utils.translation import gettext as _

from opc_site.engine.models import ACTIVE, Event, Message, Run, Session, Turn, TurnStatus
from opc_site.engine.rewind import rules
from opc_site.engine.rewind.past import Past
from opc_site.engine.rewind.points import CALLED, REUSED
from opc_site.errors import Conflict
from opc_site.ids import TIME_DIGITS, Identified, new_id
from opc_site.tools.workspace import Workspace

# A running turn must name a holder, for the moment until the fork lets it go.
NOBODY = "fork"
# A finished turn keeps these, as its record.
ON_RECORD = {"model", "seconds", "attempts", "lost_leases", "started_at", "not_before"}
WITH_TEXT = (models.CharField, models.TextField, models.JSONField)
# A provider checks that it gets this back unchanged.
SIGNED = {"provider_data"}


def renew(past: Past, *, now: datetime) -> dict[str, str]:
    """Gives each row's new id by its old one."""
    _free_turns(past)
    _clear_usage(past)
    last = past.of(Event)[-1]
    last.undo = [*(last.undo or ()), *past.stragglers]
    past.of(Run)[-1].created_at = past.of(Session)[0].created_at = past.of(Session)[0].active_at = now
    past.of(Session)[0].archived_at = None

    # Ids start with the time, by which some lists are sorted.
    ids = {
        row.id: row.id[:TIME_DIGITS] + secrets.token_hex(6)
        for table, rows in past.rows.items()
        if issubclass(table, Identified)
        for row in rows
    }
    ids |= {past.session.id: new_id(), past.run.id: new_id()}
    old, new = (str(Workspace(each).root) for each in (past.session.id, ids[past.session.id]))
    for table, rows in past.rows.items():
        # An agent that read the original's path in its thread would go on working there.
        _rename(table, rows, ids, lambda text: ids.get(text) or text.replace(old, new))
    return ids


def reused_usage(past: Past) -> dict[str, Any]:
    """What the calls of the forked run had used, once `renew` has been through it."""
    run_id = past.of(Run)[-1].id
    calls = [event.data for event in past.of(Event) if event.type == REUSED and event.run_id == run_id]
    costs = [call["cost_usd"] for call in calls if call["input_tokens"] or call["output_tokens"]]
    return {
        "reused_calls": len(calls),
        "reused_tokens": sum(call["input_tokens"] + call["output_tokens"] for call in calls),
        "reused_usd": None if None in costs else sum(Decimal(str(cost)) for cost in costs),
    }


def _free_turns(past: Past) -> None:
    prompted = past.ids(Message, "turn_id")
    for turn in past.of(Turn):
        kept = ON_RECORD if turn.finished_at else {"started_at"} if turn.id in prompted else set()
        _reset(turn, Turn.fleeting - kept)
        if turn.status == TurnStatus.RUNNING:
            turn.shift = NOBODY


def _clear_usage(past: Past) -> None:
    active = Counter(turn.run_id for turn in past.of(Turn) if turn.status in ACTIVE)
    for run in past.of(Run):
        _reset(run, Run.fleeting)
        run.active_turns = active[run.id]
        run.last_seq = run.copied_seq = past.point.seq if run.id == past.run.id else run.last_seq
    for event in past.of(Event):
        if event.type == CALLED:
            event.type = REUSED
        elif event.type.startswith("run."):
            event.data |= dict.fromkeys(Run.fleeting & event.data.keys(), 0)


def _reset(row: models.Model, names: Iterable[str]) -> None:
    for name in names:
        column: Any = row._meta.get_field(name)
        setattr(row, name, column.get_default())


def _rename(table: rules.Table, rows: list[Any], ids: dict[str, str], reword: Callable[[str], str]) -> None:
    """Ids are also found in plain columns, such as a turn's subject, and in JSON."""
    for column in table._meta.concrete_fields:
        name, must_be_known = column.attname, column.related_model in rules.owned()
        if name not in SIGNED and (column.is_relation or isinstance(column, WITH_TEXT)):
            for row in rows:
                value = row.__dict__[name]
                if must_be_known and value is not None and value not in ids:
                    message = _("A fork cannot copy this session's %s.")
                    raise Conflict(message % table._meta.verbose_name_plural)
                row.__dict__[name] = _renamed(value, reword)
    for row in rows:
        row._state.adding, row._state.fields_cache = True, {}


def _renamed(value: Any, reword: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return reword(value)
    if isinstance(value, list):
        return [_renamed(each, reword) for each in value]
    if isinstance(value, dict):
        return {key: _renamed(each, reword) for key, each in value.items()}
    return value
