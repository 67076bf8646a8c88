"""A discussion's rows, read once and kept with its locked run."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from opc_site.agents.models import Agent
from opc_site.engine.models import Run, Turn
from opc_site.engine.rows import fetch, get, own
from opc_site.engine.threads import new_thread, take_part
from roundtable.models import Assignment, Contribution, CrossReview, Discussion, Roundtable, SeatStatus

Said = TypeVar("Said", Contribution, CrossReview)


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
        seats = self.settings.seats.select_related("agent")
        return {seat.agent.slug: seat.agent for seat in seats if not seat.agent.deleted}

    @cached_property
    def assignments(self) -> list[Assignment]:
        assignments = fetch(
            self.run, self.discussion.assignments.select_related("agent", "turn").order_by("position")
        )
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


def load_table(run: Run, **filters: object) -> Table | None:
    found = run.discussions.filter(**filters).select_related("roundtable__manager", "turn")
    return next((table_of(discussion) for discussion in fetch(run, found)), None)


def table_by_id(run: Run, discussion_id: str) -> Table:
    table = run.memo.get(discussion_id) or load_table(run, id=discussion_id)
    assert table
    return table


def seat_of(turn: Turn) -> tuple[Table, Assignment]:
    assignment = get(turn.run, Assignment, turn.subject)
    table = table_by_id(turn.run, assignment.discussion_id)
    return table, table.assignments[assignment.position]
