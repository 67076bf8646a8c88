"""Changing an item that is on the board, for a manager or a person alike."""

from collections.abc import Collection

from company.calls import ModifyItem
from company.delegation import TITLE_LENGTH, check_needs, check_roles, resolve_needs
from company.dependencies import set_dependencies
from company.items import call_next_in_queue, cancel_item, reopen_above, restart, set_reconciling, tell
from company.models import WorkItem, WorkKind
from company.office import Office
from company.phases import SETTLED, Phase
from opc_site.engine.kinds import Refused
from opc_site.engine.rows import change


def modify_item(
    office: Office,
    item: WorkItem,
    wanted: ModifyItem,
    *,
    by: str,
    roles: Collection[str],
    owner_words: str = "",
    acting: WorkItem | None = None,
) -> None:
    """Raises Refused before it writes anything. `acting` is the item of the manager who makes the change."""
    _require_changeable(item)
    if wanted.role not in (None, item.role):
        check_roles([str(wanted.role)], roles)
    if wanted.depends_on is not None:
        if any(need.key == item.key for need in wanted.depends_on):
            raise Refused("an item cannot depend on itself.")
        check_needs(office, item, wanted.depends_on)
        set_dependencies(office, item, resolve_needs(office, wanted.depends_on))

    values = wanted.model_dump(include={"brief", "acceptance", "role"}, exclude_none=True)
    title = " ".join((wanted.title or "").split())[:TITLE_LENGTH] or item.title
    former_role = item.role
    change(item, title=title, briefed=False, owner_words=owner_words, **values)
    call_next_in_queue(office, former_role)
    words = f"\nThe owner said: {owner_words}" if owner_words else ""
    tell(item, f"{by} changed this item. Reason: {wanted.reason}{words}")
    was_settled = item.phase in SETTLED
    restart(office, item)
    if item.has_children and item.phase != Phase.PAUSED:
        set_reconciling(office, item, True)
    if was_settled:
        reopen_above(office, item, acting=acting)


def delete_item(office: Office, item: WorkItem, *, by: str, reason: str) -> None:
    _require_changeable(item)
    if item.phase == Phase.APPROVED:
        raise Refused(f"{item.key} is approved already, and stays on the board.")
    cancel_item(office, item, cause=f"Cancelled by {by}. {reason}".strip())


def _require_changeable(item: WorkItem) -> None:
    if item.kind != WorkKind.WORK:
        raise Refused(
            f"the {item.kind} cannot be changed. Send the final decider a message, or cancel the run."
        )
    if item.phase == Phase.CANCELLED:
        raise Refused(f"{item.key} has been cancelled. Add a new item instead.")
