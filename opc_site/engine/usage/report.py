"""What a team used in a period: its tallies, and the calls that are not in them yet."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from django.db.models import F, QuerySet, Sum
from django.utils.translation import gettext as _

from opc_site.agents.models import Agent
from opc_site.engine.models import AgentTally, Call, Session, SessionTally
from opc_site.engine.usage.figures import Figures, by_key, summed
from opc_site.engine.usage.period import Period
from opc_site.engine.usage.tallying import call_figures, read_mark, tally_settled_calls
from opc_site.ids import LAST_ID
from opc_site.teams.models import Team

Found = TypeVar("Found")

# In the order of the keys of `call_figures`.
FIELDS = {"day": "day", "agent": "agent_id", "model": "model", "session": "session_id"}


class Row(NamedTuple):
    # A date, an agent's slug, a model, or a session's id. Deleted sessions share an empty one.
    key: Any
    name: str
    figures: Figures
    deleted: bool = False


class Approvals(NamedTuple):
    """An agent's work that has been judged."""

    key: str
    name: str
    judged: int
    first_pass: int
    after_rework: int
    unverified: int

    @property
    def first_pass_rate(self) -> float:
        return round(self.first_pass / self.judged, 4)


@dataclass(frozen=True)
class Report:
    total: Figures
    # Days are in order, and the rest come dearest first.
    by: dict[str, list[Row]]


APPROVAL_SOURCES: list[Callable[[Team, Period], list[Approvals]]] = []


def register_approvals(source: Callable[[Team, Period], list[Approvals]]) -> None:
    APPROVAL_SOURCES.append(source)


def approvals_of(team: Team, period: Period) -> list[Approvals]:
    rows = [row for source in APPROVAL_SOURCES for row in source(team, period)]
    return sorted(rows, key=lambda row: (-row.judged, row.key))


def usage_of(team: Team, period: Period, *, by: Sequence[str], sessions: int | None = None) -> Report:
    """`sessions` keeps only that many of the dearest."""
    groups = steadily(lambda last_call: _read(team, period, {"day", *by}, last_call, sessions))
    return Report(
        sum(groups["day"].values(), Figures()),
        {name: _rows(name, groups[name], team, period, sessions) for name in by},
    )


def used_by(agent: Agent) -> Figures:
    """Since it was made."""

    def read(last_call: str) -> Figures:
        recent = Call.objects.filter(id__gt=last_call, id__lte=LAST_ID)
        sources: list[QuerySet[Any]] = [recent, AgentTally.objects.all()]
        found = (by_key(summed(rows.filter(agent=agent), "agent_id")) for rows in sources)
        return sum((figures for each in found for figures in each.values()), Figures())

    return steadily(read)


def steadily(read: Callable[[str], Found]) -> Found:
    """`read` takes the id of the last call that is in the tallies."""
    tally_settled_calls()
    mark = read_mark()
    while True:
        found = read(mark.last_call)
        # Calls that were tallied meanwhile may have been counted twice.
        if (again := read_mark()).revision == mark.revision:
            return found
        mark = again


def _read(
    team: Team, period: Period, by: set[str], last_call: str, sessions: int | None
) -> dict[str, dict[Any, Figures]]:
    groups: dict[str, dict[Any, Figures]] = {name: defaultdict(Figures) for name in FIELDS}
    # With the team in the query, a database may go through all of its runs instead of these few calls.
    recent = Call.objects.filter(id__gt=last_call, id__lte=LAST_ID, finished_at__range=period.moments)
    for (team_id, *keys), figures in call_figures(recent).items():
        if team_id == team.id:
            for name, key in zip(FIELDS, keys, strict=True):
                groups[name][key] += figures
    for name in by:
        model = SessionTally if name == "session" else AgentTally
        tallies: QuerySet[Any] = model.objects.filter(team=team, day__range=(period.start, period.end))
        if name == "session" and sessions:
            tallies = _of_dearest(tallies, sessions, also=list(groups[name]))
        for (key,), figures in by_key(summed(tallies, FIELDS[name])).items():
            groups[name][key] += figures
    return groups


def _of_dearest(tallies: QuerySet[Any], count: int, *, also: list[str]) -> QuerySet[Any]:
    ranked = tallies.values_list("session_id").annotate(
        cost=Sum("known_cost_usd"), tokens=Sum(F("input_tokens") + F("output_tokens"))
    )
    ids = [row[0] for row in ranked.order_by("-cost", "-tokens")[:count]]
    chosen = tallies.filter(session_id__in=[*filter(None, ids), *also])
    return chosen | tallies.filter(session=None) if None in ids else chosen


def _rows(
    name: str, group: dict[Any, Figures], team: Team, period: Period, sessions: int | None
) -> list[Row]:
    if name == "day":
        return [Row(day, day.isoformat(), group[day]) for day in period.days]
    ranked = sorted(group.items(), key=_dearest_first)
    if name == "model":
        return [Row(model, model, figures) for model, figures in ranked]
    if name == "agent":
        agents = Agent.objects.filter(team=team).only("slug", "name", "deleted").in_bulk(group)
        return [Row(agents[key].slug, agents[key].name, each, agents[key].deleted) for key, each in ranked]
    ranked = ranked[:sessions]
    listed = Session.objects.filter(id__in=[key for key, _each in ranked]) if sessions else team.sessions
    titles = dict(listed.values_list("id", "title"))
    return [
        Row(key, titles[key] or _("New session"), each)
        if key in titles
        else Row("", _("Deleted sessions"), each, deleted=True)
        for key, each in ranked
    ]


def _dearest_first(pair: tuple[Any, Figures]) -> tuple[Decimal, int, str]:
    key, figures = pair
    return -figures.known_cost_usd, -figures.tokens, key or ""
