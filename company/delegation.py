"""New work items. A delegation is checked whole before any of it is written."""

from collections import Counter
from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter

from company.calls import Need, NewItem
from company.dependencies import set_dependencies, waits_for
from company.items import add_item
from company.models import Link, WorkItem, WorkKind
from company.models.items import DELIVERY_TITLE
from company.office import DELIVERY, INTAKE, Office
from company.phases import Phase
from opc_site import limits
from opc_site.engine.kinds import Refused
from opc_site.engine.rows import change

KEY_LENGTH, TITLE_LENGTH = 100, 200


def listed(names: Collection[str], most: int = 30) -> str:
    shown = ", ".join(name[:KEY_LENGTH] for name in list(names)[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def check_roles(roles: Collection[str], allowed: Collection[str]) -> None:
    if unknown := sorted(set(roles) - set(allowed)):
        raise Refused(
            f"unknown role, or not one that may be chosen here: {listed(unknown)}. Use: {listed(allowed)}."
        )


def check_delegation(
    office: Office, home: WorkItem, items: Sequence[NewItem], *, roles: Collection[str]
) -> None:
    if office.board.item_count + len(items) > limits.WORK_ITEMS:
        raise Refused(
            f"a run can have {limits.WORK_ITEMS:,} items at most, and has {office.board.item_count:,}."
        )
    if items and home.depth >= limits.DELEGATION_DEPTH:
        raise Refused(f"work can be delegated {limits.DELEGATION_DEPTH} levels deep at most.")
    check_roles({item.role for item in items}, roles)
    keys = Counter(item.key for item in items)
    if bad := [key for key in keys if not 0 < len(key) <= KEY_LENGTH or not key.isprintable()]:
        raise Refused(
            f"a key is one line of 1 to {KEY_LENGTH} characters, unlike: {listed([*map(repr, bad)])}."
        )
    used = {*_by_key(office, keys), INTAKE, DELIVERY}
    if doubles := [key for key, count in keys.items() if count > 1 or key in used]:
        raise Refused(f"duplicate key: {listed(doubles)}. Each item of the run needs a key of its own.")
    check_needs(office, home, [need for item in items for need in item.depends_on if need.key not in keys])
    graph = {
        item.key: [need.key for need in item.depends_on if need.kind != Link.INFO or need.key == item.key]
        for item in items
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as cycle:
        raise Refused(f"the dependencies form a cycle: {listed(cycle.args[1])}.") from None


def check_needs(office: Office, waiter: WorkItem, needs: Sequence[Need]) -> None:
    """Refuses stored items that `waiter` could never have, because they are unknown or wait for it."""
    found = _by_key(office, {need.key for need in needs} - {INTAKE, DELIVERY})
    if unknown := {need.key for need in needs} - found.keys():
        raise Refused(f"depends_on names an unknown key: {listed(sorted(unknown))}.")
    if waits_for(office, {found[need.key].id for need in needs if need.kind != Link.INFO}, waiter):
        raise Refused(f"the dependencies form a cycle through {waiter.key}.")


def delegate(office: Office, home: WorkItem, items: Sequence[NewItem]) -> list[WorkItem]:
    made = {
        item.key: add_item(
            office,
            key=item.key,
            kind=WorkKind.WORK,
            title=" ".join(item.title.split())[:TITLE_LENGTH] or item.key,
            brief=item.brief,
            acceptance=item.acceptance,
            checks=[check.stored() for check in item.checks],
            role=item.role,
            parent_id=home.id,
            depth=home.depth + 1,
            phase=_first_phase(office, item),
            max_reworks=office.board.chart.max_reworks if item.max_reworks is None else item.max_reworks,
        )
        for item in items
    }
    known = made | _by_key(office, {need.key for item in items for need in item.depends_on} - made.keys())
    for item in items:
        set_dependencies(office, made[item.key], [(known[need.key], need.kind) for need in item.depends_on])
    change(home, has_children=home.has_children or bool(items), open_children=home.open_children + len(items))
    change(office.board, item_count=office.board.item_count + len(items))
    if made and home.kind == WorkKind.INTAKE:
        office.mark(open_delivery(office))
    return list(made.values())


def open_delivery(office: Office) -> WorkItem:
    if office.delivery is None:
        office.delivery = add_item(
            office,
            key=DELIVERY,
            kind=WorkKind.DELIVERY,
            title=DELIVERY_TITLE,
            role=office.decider.slug,
            phase=Phase.WAITING_DEPENDENCIES,
        )
    return office.delivery


def resolve_needs(office: Office, needs: Sequence[Need]) -> list[tuple[WorkItem, str]]:
    found = _by_key(office, {need.key for need in needs})
    return [(found[need.key], need.kind) for need in needs]


def _first_phase(office: Office, item: NewItem) -> Phase:
    if any(need.kind != Link.INFO for need in item.depends_on):
        return Phase.WAITING_DEPENDENCIES
    return Phase.QUEUED if office.roles[item.role].max_parallel else Phase.READY


def _by_key(office: Office, keys: Collection[str]) -> dict[str, WorkItem]:
    return {item.key: item for item in office.items(office.run.work_items.filter(key__in=list(keys)))}
