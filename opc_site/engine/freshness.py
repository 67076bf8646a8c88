"""A worker keeps a run's agents and models with the run, so a change to them must raise its revision."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete, post_save

from opc_site.agents.models import Agent
from opc_site.agents.signals import agent_deleting
from opc_site.engine.locking import batched
from opc_site.engine.models import LIVE, Run
from opc_site.llm.models import Price, Provider
from opc_site.teams.models import Team


def watch_team_settings() -> None:
    for model in (Agent, Team, Provider, Price):
        post_save.connect(_changed, sender=model)
    for model in (Provider, Price):
        post_delete.connect(_changed, sender=model)
    agent_deleting.connect(_agent_deleted)


def _changed(*, instance: Agent | Team | Provider | Price, created: bool = False, **_signal: Any) -> None:
    # No run can have read an agent or a team that is new.
    if not (created and isinstance(instance, Agent | Team)):
        team_id = instance.id if isinstance(instance, Team) else instance.team_id
        # Runs come first in the order of locks, so they wait until this transaction has given up its own.
        transaction.on_commit(partial(_touch_live_runs, team_id))


def _agent_deleted(*, agent: Agent, **_signal: Any) -> None:
    _changed(instance=agent)


def _touch_live_runs(team_id: str) -> None:
    with batched() as batch:
        batch.lock(Run.objects.filter(team_id=team_id, status__in=LIVE).values_list("id", flat=True))
        for run in batch.runs.values():
            batch.touch(run)
