"""A run's turns along a time axis, with what each of them cost."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Max
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from opc_site.agents.models import Agent
from opc_site.engine.kinds import kind_of
from opc_site.engine.models import Action, ActionStatus, Call, CallOutcome, Run, Turn, TurnStatus
from opc_site.engine.records.scale import Bar, Scale, Span
from opc_site.engine.records.spending import Spend, spend_by
from opc_site.teams.access import TeamRequest, team_page

TURNS_A_PAGE = 50
RUNS_NEARBY = 25

# By turn, and then by the kind of work: model, failed, tool or reused.
Work = dict[str, dict[str, list[Span]]]


@dataclass(frozen=True)
class Lane:
    turn: Turn
    doing: str
    topic: str
    spend: Spend
    # By the kind of work. "open" is the whole turn, waits included.
    bars: dict[str, list[Bar]]


@team_page()
def timeline(request: TeamRequest, run_id: str) -> HttpResponse:
    run = get_object_or_404(Run.objects.select_related("session"), team=request.team, id=run_id)
    turns = run.turns.select_related("agent").defer("agent__instructions", "error").order_by("seq")
    page = Paginator(turns, TURNS_A_PAGE).get_page(request.GET.get("page"))
    by_agent = spend_by("agent_id", run.calls.all())
    agents = Agent.objects.only("name").in_bulk(by_agent)
    nearby = run.session.runs.filter(number__range=(run.number - RUNS_NEARBY, run.number + RUNS_NEARBY))
    context = {
        "session": run.session,
        "tab": "timeline",
        "run": run,
        "runs": nearby.order_by("-number").values("id", "number", start=Left("goal", 80)),
        "elapsed": (run.finished_at or timezone.now()) - run.created_at,
        "tokens": run.input_tokens + run.output_tokens,
        "estimated": any(spend.estimated for spend in by_agent.values()),
        "agents": [(agents[agent_id], spend) for agent_id, spend in by_agent.items()],
        "page": page,
        **(_chart(list(page)) if page else {}),
    }
    return render(request, "records/timeline.html", context)


def _chart(turns: Sequence[Turn]) -> dict[str, Any]:
    now = timezone.now()
    lives = {turn.id: (turn.created_at.timestamp(), (turn.finished_at or now).timestamp()) for turn in turns}
    work = _work(turns, lives)
    scale = Scale(
        (min(start for start, _end in lives.values()), max(end for _start, end in lives.values())),
        [span for kinds in work.values() for spans in kinds.values() for span in spans],
    )
    spent = spend_by("turn_id", Call.objects.filter(turn__in=turns))
    topics = _topics(turns)
    lanes = [
        Lane(
            turn,
            str(kind_of(turn).doing),
            topics.get(turn.subject, ""),
            spent.get(turn.id, Spend()),
            {kind: scale.bars(spans) for kind, spans in {"open": [lives[turn.id]], **work[turn.id]}.items()},
        )
        for turn in turns
    ]
    return {"lanes": lanes, "ticks": scale.ticks, "cuts": scale.cuts, "left_out": scale.left_out}


def _topics(turns: Sequence[Turn]) -> dict[str, str]:
    by_kind = defaultdict(list)
    for turn in turns:
        by_kind[kind_of(turn)].append(turn)
    return {subject: topic for kind, each in by_kind.items() for subject, topic in kind.topics(each).items()}


def _work(turns: Sequence[Turn], lives: dict[str, Span]) -> Work:
    work: Work = {turn.id: defaultdict(list) for turn in turns}
    calls = Call.objects.filter(turn__in=turns).values_list("turn_id", "outcome", "finished_at", "seconds")
    for turn_id, outcome, finished_at, seconds in calls:
        end = finished_at.timestamp()
        work[turn_id]["model" if outcome == CallOutcome.COMPLETED else "failed"].append((end - seconds, end))

    ran = (ActionStatus.RUNNING, ActionStatus.EXECUTED, ActionStatus.FAILED)
    actions = Action.objects.filter(turn__in=turns, status__in=ran)
    for turn_id, _id, created_at, finished_at, allowed_at in actions.values_list(
        "turn_id", "id", "created_at", "finished_at"
    ).annotate(allowed_at=Max("checkpoints__closed_at")):
        opened, closed = lives[turn_id]
        end = finished_at.timestamp() if finished_at else closed
        # A proposal is older than the turn that carries it out.
        work[turn_id]["tool"].append((min(max((allowed_at or created_at).timestamp(), opened), end), end))

    # A call has no row until it ends.
    for turn in turns:
        if turn.is_reused:
            work[turn.id] = {"reused": [lives[turn.id]]}
        elif turn.status == TurnStatus.RUNNING and turn.provider and turn.started_at:
            ends = [end for spans in work[turn.id].values() for _start, end in spans]
            work[turn.id]["model"].append((max(ends, default=turn.started_at.timestamp()), lives[turn.id][1]))
    return work
