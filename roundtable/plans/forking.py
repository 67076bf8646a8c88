"""A fork takes a plan whose tasks have all settled. A live job cannot belong to two runs."""

from django.utils.translation import gettext as _

from opc_site.engine.rewind import rules
from opc_site.engine.rewind.past import Past
from opc_site.errors import Conflict
from roundtable.plans.models import UNSETTLED, Dependency, Group, Lock, Plan, Task


def register_tables() -> None:
    rules.carry(Plan, Group, Task)
    rules.carry_chosen(Dependency, _dependencies)
    rules.leave(Lock)


def _dependencies(past: Past) -> list[Dependency]:
    if any(task.status in UNSETTLED or task.action_id for task in past.of(Task)):
        raise Conflict(
            _("A plan was being carried out at that point. Fork from before it, or from its report.")
        )
    kept = past.ids(Task)
    found = Dependency.objects.filter(task__run__session=past.session).order_by("id")
    return [each for each in found if {each.task_id, each.on_id} <= kept]
