"""What an item waits for."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import QuerySet

from company.models import Dependency, Link, WorkItem
from company.office import Office
from company.phases import SETTLED, Phase, Progress
from opc_site.engine.rows import change, create, fetch, own, remove

# By the id of an item: each item that may have to wait for it, and the kind of the dependency.
Dependants = dict[str, list[tuple[WorkItem, str]]]


def set_dependencies(office: Office, item: WorkItem, needs: Iterable[tuple[WorkItem, str]]) -> None:
    if item.has_dependencies:
        remove(*fetch(office.run, item.dependencies.all()))
    kinds = dict(needs)
    for on, kind in kinds.items():
        create(Dependency(run=office.run, item=item, on_id=on.id, kind=kind))
        change(on, has_dependants=True)
    unmet = [on for on, kind in kinds.items() if _holds_up(kind, on.progress)]
    lost = next((on.key for on in unmet if on.progress == Progress.LOST), "")
    change(item, has_dependencies=bool(kinds), unmet_needs=len(unmet), lost_need=lost)


def pass_on_progress(office: Office, items: Iterable[WorkItem], known: Dependants | None) -> None:
    """Brings the counts of these items' dependants up to date. `known` has the whole run's, once read."""
    before = {item: item.progress for item in items if item.progress != _progress(item)}
    for on in before:
        change(on, progress=_progress(on))
    if not (needed := [on for on in before if on.has_dependants]):
        return
    dependants = known or read_dependants(office, Dependency.objects.filter(on__in=needed))
    for on in needed:
        for item, kind in dependants.get(on.id, ()):
            held, holds = _holds_up(kind, before[on]), _holds_up(kind, on.progress)
            unmet, lost = item.unmet_needs + holds - held, item.lost_need
            if holds and on.progress == Progress.LOST:
                lost = lost or on.key
            elif lost == on.key:
                lost = _lost_need(item) if unmet > holds else ""
            if (unmet, lost) != (item.unmet_needs, item.lost_need):
                change(item, unmet_needs=unmet, lost_need=lost)
                office.mark(item)


def read_dependants(office: Office, dependencies: QuerySet[Dependency]) -> Dependants:
    dependants = defaultdict(list)
    for each in dependencies.exclude(kind=Link.INFO).select_related("item").order_by("seq"):
        dependants[each.on_id].append((own(office.run, each.item), each.kind))
    return dependants


def awaits_children(office: Office, item: WorkItem) -> bool:
    return bool(office.home(item).open_children)


def waits_for(office: Office, starts: Collection[str], target: WorkItem) -> bool:
    """Whether any of these items is `target` or waits for it, through dependencies and children."""
    if not starts:
        return False
    needs = office.run.dependencies.exclude(kind=Link.INFO).values_list("item_id", "on_id")
    awaited = defaultdict(set)
    for waiter, on in [*needs, *office.run.work_items.values_list("parent_id", "id")]:
        awaited[waiter].add(on)
    seen, frontier = set(starts), list(starts)
    while frontier:
        found = awaited[frontier.pop()] - seen
        seen |= found
        frontier += found
    return target.id in seen


def _progress(item: WorkItem) -> Progress:
    if item.phase in SETTLED:
        return Progress.APPROVED if item.phase == Phase.APPROVED else Progress.LOST
    return Progress.STARTED if item.started else Progress.UPCOMING


def _holds_up(kind: str, progress: str) -> bool:
    if kind == Link.HARD:
        return progress != Progress.APPROVED
    return kind == Link.SOFT and progress == Progress.UPCOMING


def _lost_need(item: WorkItem) -> str:
    lost = item.dependencies.filter(kind=Link.HARD, on__progress=Progress.LOST)
    return lost.values_list("on__key", flat=True).first() or ""
