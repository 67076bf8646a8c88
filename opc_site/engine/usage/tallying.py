"""Adds calls to the tallies some minutes after they end, so that a turn writes nothing for them."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone

from opc_site.engine.models import AgentTally, Call, Session, SessionTally, TallyMark
from opc_site.engine.usage.figures import NAMES, Figures, by_key, summed
from opc_site.ids import first_id_at
from opc_site.teams.models import Team

# A call's id is made before its transaction commits, by a machine whose clock may be behind.
SETTLING = timedelta(minutes=10)
# Calls in one transaction, which on SQLite holds up every other write.
AT_ONCE = 2000


def tally_settled_calls() -> None:
    settled = Call.objects.filter(id__lt=first_id_at(timezone.now() - SETTLING))
    while settled.filter(id__gt=read_mark().last_call).exists():
        with transaction.atomic():
            mark = _lock_mark()
            new = settled.filter(id__gt=mark.last_call)
            if ids := list(new.order_by("id").values_list("id", flat=True)[:AT_ONCE]):
                _tally(Call.objects.filter(id__range=(ids[0], ids[-1])))
                mark.last_call = ids[-1]
                mark.save()


def tally_before_deleting(*, instance: Session, **_signal: Any) -> None:
    mark = _lock_mark()
    _tally(Call.objects.filter(run__session=instance, id__gt=mark.last_call))
    mark.save()


def delete_tallies(team: Team) -> None:
    for model in (AgentTally, SessionTally):
        model.objects.filter(team=team).delete()


def read_mark() -> TallyMark:
    return TallyMark.objects.filter(id=1).first() or TallyMark(id=1)


def call_figures(calls: QuerySet[Call]) -> dict[tuple[Any, ...], Figures]:
    """By team, day, agent, model and session."""
    dated = calls.annotate(day=TruncDate("finished_at"))
    return by_key(summed(dated, "run__team_id", "day", "agent_id", "model", "run__session_id"))


def _lock_mark() -> TallyMark:
    mark, _created = TallyMark.objects.select_for_update().get_or_create(id=1)
    mark.revision += 1
    return mark


def _tally(calls: QuerySet[Call]) -> None:
    agents: dict[tuple[Any, ...], Figures] = defaultdict(Figures)
    sessions: dict[tuple[Any, ...], Figures] = defaultdict(Figures)
    for (team, day, agent, model, session), figures in call_figures(calls).items():
        agents[team, day, agent, model] += figures
        sessions[team, day, session] += figures
    _add(AgentTally, ["team_id", "day", "agent_id", "model"], agents)
    _add(SessionTally, ["team_id", "day", "session_id"], sessions)


def _add(model: Any, names: list[str], additions: dict[tuple[Any, ...], Figures]) -> None:
    near = {f"{name}__in": {key[place] for key in additions} for place, name in enumerate(names)}
    before = by_key(summed(model.objects.filter(**near), *names))
    rows = [
        model(**dict(zip(names, key, strict=True)), **vars(figures + before.get(key, Figures())))
        for key, figures in additions.items()
    ]
    model.objects.bulk_create(rows, update_conflicts=True, unique_fields=names, update_fields=NAMES)
