"""A role with a limit works on only so many items at once. The others queue, oldest first."""

from company.models import WorkItem
from company.office import Office
from company.phases import RUNNABLE, Phase
from opc_site.engine.rows import fetch

AT_WORK = (*RUNNABLE, Phase.RUNNING, Phase.WAITING_FOR_PEER, Phase.AWAITING_HUMAN)


class Places:
    """The free places of each role, counted once for any number of items."""

    def __init__(self, office: Office) -> None:
        self.office = office
        self.free: dict[str, int] = {}
        self.vacated: set[str] = set()

    def take(self, item: WorkItem) -> bool:
        if not self.office.roles[item.role].max_parallel:
            return True
        if taken := self._free(item.role) > 0:
            self.free[item.role] -= 1
        return taken

    def leave(self, item: WorkItem) -> None:
        if self.office.roles[item.role].max_parallel:
            self.vacated.add(item.role)

    def refill(self) -> None:
        self.free.clear()
        while self.vacated:
            call_from_queue(self.office, role := self.vacated.pop(), self._free(role))

    def _free(self, role: str) -> int:
        if role not in self.free:
            at_work = self.office.run.work_items.filter(
                phase__in=AT_WORK, role=role, turn__isnull=False, turn__finished_at=None
            )
            self.free[role] = max((self.office.roles[role].max_parallel or 0) - at_work.count(), 0)
        return self.free[role]


def call_from_queue(office: Office, role: str, count: int) -> None:
    queue = office.run.work_items.filter(phase=Phase.QUEUED, role=role).order_by("seq")
    for item in fetch(office.run, queue[:count]):
        office.mark(item)
