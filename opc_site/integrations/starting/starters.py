"""What schedules and triggers share: who takes the goal, and starting it."""

from datetime import timedelta
from decimal import Decimal
from typing import Any, TypedDict

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.engine.locking import batched
from opc_site.engine.models import Run
from opc_site.engine.modes import SessionSettings, parse
from opc_site.engine.pages.takers import takers_of
from opc_site.engine.sessions import create_session
from opc_site.engine.steering import send_message
from opc_site.ids import first_id_at
from opc_site.integrations.models import Firing, Starter
from opc_site.wording import for_the_record

KEPT_FOR = timedelta(days=30)


class Changes(TypedDict, total=False):
    name: str
    goal: str
    taker: str
    write_policy: str
    budget_usd: Decimal | None
    active: bool


def apply_changes(starter: Starter, changes: Changes) -> None:
    """Makes the changes in memory, and checks the whole."""
    if starter._state.adding and starter.team.starters.count() >= limits.STARTERS:
        text = _("A team can have %d schedules and triggers. Delete one first.")
        raise ValidationError(text % limits.STARTERS)
    for name, value in changes.items():
        setattr(starter, name, value)
    takers = takers_of(starter.team)
    starter.taker = starter.taker or next(iter(takers), "")
    # One whose taker is gone can still be paused.
    if starter.taker not in takers and (starter.active or "taker" in changes):
        raise ValidationError({"taker": _("Choose one of: %s.") % ", ".join(takers)})
    if len(starter.goal) > limits.STARTER_GOAL_CHARACTERS:
        text = _("A goal can have %d characters at most.")
        raise ValidationError({"goal": text % limits.STARTER_GOAL_CHARACTERS})
    starter.clean_fields(exclude=["starter_ptr", "next_at", "digest"])
    parse(SessionSettings, _own_settings(starter))


def delete_starter(*, starter: Starter) -> None:
    """The sessions that it started stay."""
    starter.delete()


@for_the_record()
def start(starter: Starter, *, text: str, key: str = "") -> Firing:
    """The starter's row must be locked. A refusal is recorded, not raised."""
    try:
        return record(starter, run=_start_run(starter, text), key=key)
    except ValidationError as error:
        return record(starter, error=" ".join(error.messages))


def record(starter: Starter, *, run: Run | None = None, key: str = "", error: str = "") -> Firing:
    starter.firings.filter(id__lt=first_id_at(timezone.now() - KEPT_FOR)).delete()
    return starter.firings.create(run=run, key=key, error=error)


def _start_run(starter: Starter, text: str) -> Run:
    if not (taker := takers_of(starter.team).get(starter.taker)):
        raise ValidationError(_("%s no longer exists. Choose who takes the goal.") % starter.taker)
    settings = {**taker.settings, "title": starter.name, **_own_settings(starter)}
    with batched():
        session = create_session(team=starter.team, by=None, mode=taker.mode, settings=settings)
        return send_message(session=session, text=text, by=None)


def _own_settings(starter: Starter) -> dict[str, Any]:
    given = {"write_policy": starter.write_policy or None, "budget_usd": starter.budget_usd}
    return {name: value for name, value in given.items() if value is not None}
