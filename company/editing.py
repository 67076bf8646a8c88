"""What people do to a board, from its pages, the API and the admin. Each takes effect at once."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from company.calls import ModifyItem, NewItem
from company.changes import delete_item, modify_item, require_changeable
from company.delegation import check_delegation, delegate
from company.items import drop_cards, halt, move, reopen_above, tell
from company.models import ReviewCard, WorkItem, WorkKind
from company.office import Office, office_of
from company.phases import SETTLED, TRANSITIONS, Phase
from opc_site.engine.kinds import Refused
from opc_site.engine.locking import locked
from opc_site.engine.models import RunStatus
from opc_site.engine.modes import parse
from opc_site.engine.rows import emit, fetch, remove
from opc_site.engine.steering import clean_text
from opc_site.errors import Conflict
from opc_site.llm.results import parse_arguments
from opc_site.teams.models import User

# An item gets into these only by what its agent does.
AGENTS_OWN = (Phase.RUNNING, Phase.WAITING_FOR_PEER)


def phases_for(item: WorkItem) -> list[Phase]:
    """Those that a person may move the item to."""
    if item.kind != WorkKind.WORK:
        return []
    barred = {*AGENTS_OWN}
    if not item.report_id:
        barred |= {Phase.AWAITING_MANAGER_REVIEW, Phase.AWAITING_HUMAN}
    if not item.has_children:
        barred.add(Phase.WAITING_FOR_CHILDREN)
    return [phase for phase in Phase if phase in TRANSITIONS[item.phase] - barred]


def set_phase(*, item: WorkItem, phase: str, by: User, text: str = "") -> WorkItem:
    """Approves, sends back, pauses, retries or cancels. `text` is the reason, which its agent is told."""
    text = clean_text(text)
    with _editing(item.run_id, by, "phase", item.id) as office:
        item = office.item(item.id)
        if phase not in phases_for(item):
            allowed = ", ".join(phases_for(item)) or _("none")
            fault = _("This item cannot go from %(before)s to %(after)s. Possible: %(allowed)s.")
            raise ValidationError(
                {"phase": fault % {"before": item.phase, "after": phase[:40], "allowed": allowed}}
            )
        require_changeable(office, item)
        if phase == Phase.CANCELLED:
            delete_item(office, item, by=str(by), reason=text)
            return item
        was_settled, sent_back = item.phase in SETTLED, phase == Phase.READY_FOR_REWORK
        halt(office, item)
        if sent_back or (text and phase not in SETTLED):
            tell(item, f"{'The owner sent this back.' if sent_back else 'The owner says:'}\n{text}".strip())
        cause = (
            f"Set by {by}. {text}".strip()
            if phase in (Phase.FAILED, Phase.PAUSED, Phase.NEEDS_ATTENTION)
            else ""
        )
        move(office, item, Phase(phase), cause=cause, rework_count=item.rework_count + sent_back)
        if was_settled:
            reopen_above(office, item, by_person=True)
    return item


def edit_item(*, item: WorkItem, changes: Mapping[str, Any], by: User) -> WorkItem:
    """`changes` may have title, brief, acceptance, role, depends_on and reason."""
    wanted = parse(ModifyItem, _cleaned({"reason": "none given", **changes, "key": item.key}))
    with _editing(item.run_id, by, "edit", item.id) as office:
        modify_item(office, item := office.item(item.id), wanted, by=f"The owner ({by})", roles=office.roles)
    return item


def add_work_item(*, parent: WorkItem, fields: Mapping[str, Any], by: User) -> WorkItem:
    """`fields` are those of an item in `delegate_work`."""
    wanted = parse(NewItem, _cleaned(fields))
    with _editing(parent.run_id, by, "add", parent.id) as office:
        home = office.home(office.item(parent.id))
        if home.kind == WorkKind.WORK:
            require_changeable(office, home)
        elif office.delivery is None:
            raise Refused("the final decider is still planning. Send it a message instead.")
        check_delegation(office, home, [wanted], roles=office.roles)
        (item,) = delegate(office, home, [wanted])
        reopen_above(office, item, by_person=True)
    return item


def add_card(*, item: WorkItem, by: User) -> None:
    """Starts the item's review again, on a new card."""
    with _editing(item.run_id, by, "add_card", item.id) as office:
        item = office.item(item.id)
        if item.phase != Phase.AWAITING_MANAGER_REVIEW:
            raise Refused("only an item that is in review can have a new card.")
        halt(office, item)
        office.mark(item)


def delete_card(*, card: ReviewCard, by: User) -> None:
    """An item in review that is left with no card gets a new one."""
    with _editing(card.run_id, by, "delete_card", card.work_item_id) as office:
        if not (found := fetch(office.run, ReviewCard.objects.filter(id=card.id))):
            raise Conflict(_("This card has been deleted already."))
        item = office.item(card.work_item_id)
        drop_cards(office, [each for each in found if not each.outcome])
        office.mark(item)
        remove(*found)


def _cleaned(values: Mapping[str, Any]) -> dict[str, Any]:
    """Within the limit on a message, and with only characters that can be stored."""
    return parse_arguments(clean_text(json.dumps(dict(values), ensure_ascii=False, default=str))) or {}


@contextmanager
def _editing(run_id: str, by: User, what: str, item_id: str) -> Iterator[Office]:
    with locked(run_id) as run:
        can_be_retried = run.status == RunStatus.FAILED and not run.session.runs.filter(number__gt=run.number)
        if not (run.is_live or can_be_retried):
            raise Conflict(_("This run is no longer active."))
        emit(run, "edit", {"what": what, "work_item": item_id, "by": str(by)})
        try:
            yield office_of(run)
        except Refused as refusal:
            words = str(refusal)
            raise ValidationError(words[0].upper() + words[1:]) from None
