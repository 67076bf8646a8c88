"""Named locks and providers' limits, which hold across a team's runs and over all workers."""

from dataclasses import dataclass

from opc_site.engine.batch import current
from opc_site.engine.rows import add
from roundtable.plans.models import Lock, Task


@dataclass(frozen=True)
class Needs:
    team_id: str
    names: list[str]
    provider: str
    # How many jobs the provider takes at once. Zero sets no limit.
    limit: float

    def obstacle(self) -> str:
        """What must be waited for, if anything."""
        held = Lock.objects.filter(team_id=self.team_id, name__in=self.names).order_by("name")
        if lock := held.first():
            return f"the lock {lock.name}"
        at_work = Task.objects.filter(run__team_id=self.team_id, provider=self.provider, action__isnull=False)
        return f"room at {self.provider}" if self.limit and at_work.count() >= self.limit else ""


def acquire(task: Task, needs: Needs) -> str:
    """Takes all of the task's locks or none, so that two tasks never wait for each other."""
    # The team's budget row comes next after runs in the order of locks, and lets one taker in at a time.
    current.get().budget(needs.team_id)
    if obstacle := needs.obstacle():
        return obstacle
    for name in needs.names:
        add(Lock(team_id=needs.team_id, name=name, task_id=task.id))
    return ""


def release(task: Task) -> None:
    if task.locks:
        Lock.objects.filter(task=task).delete()
