"""A discussion's rows, read once and kept with its locked run."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from django.db.models import QuerySet

from opc_site.agents.models import Agent
from opc_site.engine.models import Run, Turn
from opc_site.engine.rows import fetch, get, own
from opc_site.engine.threads import new_thread, take_part
from opc_site.prepared import prepared
from roundtable.models import Assignment, Contribution, CrossReview, Discussion, Roundtable, Seat, SeatStatus

Said = TypeVar("Said", Contribution, CrossReview)


@prepared
def _discussion(discussion_id: str) -> QuerySet[Discussion]:
    return Discussion.objects.filter(id=discussion_id).select_related("roundtable__manager", "turn")


@prepared
def _seats(roundtable_id: str) -> QuerySet[Seat]:
    return Seat.objects.filter(roundtable_id=roundtable_id, agent__deleted=False).select_related("agent")


@prepared
def _assignments(discussion_id: str) -> QuerySet[Assignment]:
    found = Assignment.objects.filter(discussion_id=discussion_id)
    return found.select_related("agent", "turn").order_by("position")


@dataclass
class Table:
    discussion: Discussion

    @property
    def run(self) -> Run:
        return self.discussion.run

    @property
    def settings(self) -> Roundtable:
        return self.discussion.roundtable

    @cached_property
    def candidates(self) -> dict[str, Agent]:
        return {seat.agent.slug: seat.agent for seat in _seats(self.discussion.roundtable_id)}

    @cached_property
    def assignments(self) -> list[Assignment]:
        assignments = fetch(self.run, _assignments(self.discussion.id))
        for each in assignments:
            if each.turn:
                each.turn.agent = each.agent
                each.turn = own(self.run, each.turn)
        return assignments

    @cached_property
    def contributions(self) -> list[Contribution]:
        """In the order in which they were made."""
        return self._of_assignments(Contribution)

    @cached_property
    def reviews(self) -> list[CrossReview]:
        return self._of_assignments(CrossReview)

    @property
    def heard(self) -> list[Assignment]:
        """The seats that have given a result."""
        return [each for each in self.assignments if each.schema_status]

    @property
    def absent(self) -> list[Assignment]:
        return [each for each in self.assignments if each.status != SeatStatus.COMPLETED]

    def thread_for(self, agent: Agent, role: str) -> str:
        """A meeting's threads are its own, since its agents may be at other work in the same run."""
        if self.settings.session_id is None:
            return new_thread(self.run).id
        return str(take_part(self.run, agent=agent, role=role).thread_id)

    def _of_assignments(self, model: type[Said]) -> list[Said]:
        assignments = {each.id: each for each in self.assignments}
        rows = fetch(self.run, model.objects.filter(assignment_id__in=assignments).order_by("seq"))
        for row in rows:
            row.assignment = assignments[row.assignment_id]
        return rows


def table_of(discussion: Discussion) -> Table:
    run = discussion.run
    if discussion.id not in run.memo:
        run.memo[discussion.id] = Table(discussion)
        if discussion.turn:
            discussion.turn = own(run, discussion.turn)
    return run.memo[discussion.id]


def table_by_id(run: Run, discussion_id: str) -> Table:
    return run.memo.get(discussion_id) or table_of(own(run, _discussion(discussion_id)[0]))


def seat_of(turn: Turn) -> tuple[Table, Assignment]:
    assignment = get(turn.run, Assignment, turn.subject)
    table = table_by_id(turn.run, assignment.discussion_id)
    return table, table.assignments[assignment.position]
