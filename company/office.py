"""A run's board and chart, read once and kept with the locked run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import QuerySet

from company.models import Board, Question, Role, WorkItem, WorkKind
from opc_site.engine.kinds import TurnKind
from opc_site.engine.models import Run, Turn
from opc_site.engine.rows import advance_later, assign, fetch, get, get_many, own

INTAKE, DELIVERY = WorkKind.INTAKE.value, WorkKind.DELIVERY.value


@dataclass
class Office:
    board: Board
    # The parents that have been asked for, kept so that each is read once for all of its children.
    parents: dict[str, WorkItem] = field(default_factory=dict)

    @property
    def run(self) -> Run:
        return self.board.run

    @cached_property
    def roles(self) -> dict[str, Role]:
        return {role.slug: role for role in self.board.chart.roles.select_related("agent")}

    @cached_property
    def _reports(self) -> dict[str, list[str]]:
        reports = defaultdict(list)
        for role in self.roles.values():
            reports[role.reports_to].append(role.slug)
        return reports

    @property
    def decider(self) -> Role:
        return self.roles[self._reports[""][0]]

    def delegates(self, role: str) -> list[str]:
        """The roles that this one may delegate to."""
        return list(dict.fromkeys([*self._reports.get(role, ()), *self.roles[role].may_delegate_to]))

    @cached_property
    def intake(self) -> WorkItem:
        return own(self.run, self.run.work_items.get(key=INTAKE))

    @cached_property
    def delivery(self) -> WorkItem | None:
        return self.find(DELIVERY)

    @cached_property
    def dirty(self) -> dict[str, WorkItem]:
        return {item.id: item for item in self.items(self.run.work_items.filter(dirty=True))}

    @cached_property
    def reconciling(self) -> set[str]:
        return set(self.run.work_items.filter(reconciling=True).values_list("id", flat=True))

    @cached_property
    def meetings(self) -> list[Question]:
        """Those that are still going on."""
        return fetch(self.run, self.run.questions.filter(answered=False, meeting__isnull=False))

    def item(self, item_id: str) -> WorkItem:
        return get(self.run, WorkItem, item_id)

    def items(self, found: QuerySet[WorkItem]) -> list[WorkItem]:
        return fetch(self.run, found.order_by("seq"))

    def find(self, key: str) -> WorkItem | None:
        return next(iter(self.items(self.run.work_items.filter(key=key))), None)

    def home(self, item: WorkItem) -> WorkItem:
        """The item that this one's delegations hang on."""
        return self.intake if item.kind == WorkKind.DELIVERY else item

    def parent(self, item: WorkItem) -> WorkItem:
        if (parent_id := str(item.parent_id)) not in self.parents:
            self.parents[parent_id] = self.item(parent_id)
        return self.parents[parent_id]

    def integrator(self, item: WorkItem) -> WorkItem | None:
        """The item that takes this one's result up."""
        if item.parent_id is None:
            return None
        return self.delivery if item.depth == 1 else self.parent(item)

    def above(self, item: WorkItem) -> Iterator[WorkItem]:
        """Its ancestors, nearest first, ending in the intake."""
        while item.parent_id:
            yield (item := self.parent(item))

    def below(self, item: WorkItem) -> list[WorkItem]:
        """Its descendants, a level at a time."""
        found, level = [], [item]
        while managers := [each for each in level if each.has_children]:
            found += (level := self.items(WorkItem.objects.filter(parent__in=managers)))
        return found

    def turn_of(self, item: WorkItem) -> Turn | None:
        return get(self.run, Turn, item.turn_id) if item.turn_id else None

    def open_turn(self, item: WorkItem) -> Turn | None:
        turn = self.turn_of(item)
        return turn if turn and turn.is_open else None

    def mark(self, item: WorkItem) -> None:
        """Has the item looked at when the run next advances."""
        self.dirty[item.id] = item
        assign(item, dirty=True)
        advance_later(self.run)


def find_office(run: Run) -> Office | None:
    if Office not in run.memo and (boards := fetch(run, run.boards.select_related("chart"))):
        run.memo[Office] = Office(boards[0])
    return run.memo.get(Office)


def office_of(run: Run) -> Office:
    office = find_office(run)
    assert office, "A company run has its board from its first transaction"
    return office


def item_of(turn: Turn) -> tuple[Office, WorkItem]:
    """For a turn whose subject is a work item."""
    office = office_of(turn.run)
    if "item" not in turn.memo:
        turn.memo["item"] = office.item(turn.subject)
    return office, turn.memo["item"]


class OnItem(TurnKind):
    """A kind of turn that is about one work item: as a rule, its subject."""

    def read_ahead(self, turns: Sequence[Turn]) -> None:
        items = get_many(turns[0].run, WorkItem, [turn.subject for turn in turns])
        for turn, item in zip(turns, items, strict=True):
            turn.memo["item"] = item

    def topics(self, turns: Sequence[Turn]) -> Mapping[str, str]:
        items = WorkItem.objects.filter(id__in=[turn.subject for turn in turns], kind=WorkKind.WORK)
        return dict(items.values_list("id", "title"))

    def item(self, turn: Turn) -> WorkItem:
        return item_of(turn)[1]
