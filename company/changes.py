"""Changing an item that is on the board, for a manager or a person alike."""

from collections.abc import Collection

from company.calls import ModifyItem
from company.delegation import TITLE_LENGTH, check_needs, check_roles, resolve_needs
from company.dependencies import set_dependencies
from company.holds import remember_words, set_reconciling
from company.items import cancel_items, reopen_above, restart, tell
from company.models import WorkItem, WorkKind
from company.office import Office
from company.phases import SETTLED, Phase
from company.queues import call_from_queue
from opc_site.engine.kinds import Refused
from opc_site.engine.rows import change


def modify_item(
    office: Office,
    item: WorkItem,
    wanted: ModifyItem,
    *,
    by: str,
    roles: Collection[str],
    acting: WorkItem | None = None,
) -> None:
    """Raises Refused before it writes anything. `acting` is the item of the manager who makes the change."""
    require_changeable(office, item)
    if wanted.role not in (None, item.role):
        check_roles([str(wanted.role)], roles)
    if wanted.depends_on is not None:
        if any(need.key == item.key for need in wanted.depends_on):
            raise Refused("an item cannot depend on itself.")
        check_needs(office, item, wanted.depends_on)
        set_dependencies(office, item, resolve_needs(office, wanted.depends_on))

    values = wanted.model_dump(include={"brief", "acceptance", "role"}, exclude_none=True)
    title = " ".join((wanted.title or "").split())[:TITLE_LENGTH] or item.title
    if wanted.role not in (None, item.role):
        call_from_queue(office, item.role, 1)
    change(item, title=title, briefed=False, **values)
    remember_words(item, owner_words := acting.owner_words if acting else "")
    words = f"\nThe owner said: {owner_words}" if owner_words else ""
    tell(item, f"{by} changed this item. Reason: {wanted.reason}{words}")
    was_settled = item.phase in SETTLED
    restart(office, item)
    if item.has_children:
        set_reconciling(office, item, True)
    if was_settled:
        reopen_above(office, item, by_person=acting is None)


def delete_item(office: Office, item: WorkItem, *, by: str, reason: str) -> None:
    """Cancels it, and all below it that is unfinished or would go on if work elsewhere did."""
    require_changeable(office, item)
    if item.phase == Phase.APPROVED:
        raise Refused(f"{item.key} is approved already, and stays on the board.")
    below = [each for each in office.below(item) if each.phase not in SETTLED or each.failed_upstream]
    cancel_items(office, [item, *below], cause=f"Cancelled by {by}. {reason}".strip())


def require_changeable(office: Office, item: WorkItem) -> None:
    if item.kind != WorkKind.WORK:
        raise Refused(
            f"the {item.kind} cannot be changed. Send the final decider a message, or cancel the run."
        )
    for each in (item, *office.above(item)):
        if each.phase == Phase.CANCELLED:
            raise Refused(f"{each.key} has been cancelled. Add a new item instead.")
