"""What an item waits for."""

from collections.abc import Collection, Iterable

from django.db.models import Q

from company.models import Dependency, Link, WorkItem
from company.office import Office
from company.phases import SETTLED, UNSETTLED, Phase
from opc_site.engine.rows import change, create, fetch, remove

LOST = (Phase.FAILED, Phase.CANCELLED)
QUERY_SIZE = 500


def set_dependencies(office: Office, item: WorkItem, needs: Iterable[tuple[WorkItem, str]]) -> None:
    if item.has_dependencies:
        for dependency in fetch(office.run, item.dependencies.all()):
            remove(dependency)
    kinds = {on.id: kind for on, kind in needs}
    for on_id, kind in kinds.items():
        create(Dependency(run=office.run, item=item, on_id=on_id, kind=kind))
    change(item, has_dependencies=bool(kinds))


def unmet(item: WorkItem) -> list[tuple[str, str]]:
    """The key and phase of each item that this one must wait for."""
    if not item.has_dependencies:
        return []
    hard = Q(kind=Link.HARD) & ~Q(on__phase=Phase.APPROVED)
    soft = Q(kind=Link.SOFT, on__started=False) & ~Q(on__phase__in=SETTLED)
    return list(item.dependencies.filter(hard | soft).values_list("on__key", "on__phase"))


def awaits_children(office: Office, item: WorkItem) -> bool:
    home = office.home(item)
    return home.has_children and home.children.filter(phase__in=UNSETTLED).exists()


def waits_for(starts: Collection[str], target: WorkItem) -> bool:
    """Whether any of these items is `target` or waits for it, through dependencies and children."""
    seen, frontier = set(starts), list(starts)
    while frontier and target.id not in seen:
        some, frontier = frontier[:QUERY_SIZE], frontier[QUERY_SIZE:]
        needs = (
            Dependency.objects.filter(item_id__in=some)
            .exclude(kind=Link.INFO)
            .values_list("on_id", flat=True)
        )
        children = WorkItem.objects.filter(parent_id__in=some).values_list("id", flat=True)
        found = {*needs, *children} - seen
        seen |= found
        frontier += found
    return target.id in seen
