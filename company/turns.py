"""The turns in which an agent works on an item of its own."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext_lazy as _

from company import calls
from company.briefing import board_text, item_text, work_prompt
from company.changes import delete_item, modify_item
from company.delegation import check_delegation, delegate, listed
from company.delivery import deliver
from company.dependencies import awaits_children
from company.holds import ARBITRATE, end_arbitration, set_reconciling
from company.items import move
from company.models import Link, WorkItem, WorkKind
from company.office import Office, OnItem, item_of
from company.phases import RUNNABLE, UNSETTLED, Phase
from company.questions import drop_questions, put_question
from company.submissions import submit
from opc_site import limits
from opc_site.engine.calls import Choices, EngineCall
from opc_site.engine.kinds import NO_RESULT_CALL, Answer, Refused, Wait
from opc_site.engine.models import Turn, TurnStatus
from opc_site.engine.rows import change

Calls = Sequence[type[EngineCall]]
BOARD_CALLS = (calls.ReadBoard, calls.ModifyItem, calls.DeleteItem)
# Past this many, role names are left to the prompt and to the check.
ROLES_IN_SCHEMA = 40


class ItemTurn(OnItem):
    hears_notes = False
    submission: type[calls.SubmitWork] = calls.SubmitWork
    # It weighs a change with the board before it, and can end by letting the board stand.
    steers = False

    def results(self, turn: Turn) -> Calls:
        delegating = [calls.DelegateWork] if self._may_delegate(turn) else []
        return [*([calls.ReleaseBoard] if self.steers else []), *delegating, self.submission]

    def tiny_results(self, turn: Turn) -> Calls:
        """It may delegate once for an item, and not at all where work has come round to its role again."""
        office, item = item_of(turn)
        circling = any(above.role == item.role for above in office.above(item))
        done_before = office.home(item).has_children or item.report_id or item.kind == WorkKind.DELIVERY
        barred = calls.DelegateWork if circling or done_before else None
        return [result for result in self.results(turn) if result is not barred]

    def calls(self, turn: Turn) -> Calls:
        office, item = item_of(turn)
        offered: list[type[EngineCall]] = [*BOARD_CALLS] if office.home(item).has_children else []
        offered.append(calls.AskUser)
        if len(office.roles) > 1 and not self.steers:
            offered.append(calls.AskColleague)
            if len(office.delegates(item.role)) > 1:
                offered.append(calls.CallMeeting)
        return offered

    def choices(self, turn: Turn) -> Choices:
        office, item = item_of(turn)
        delegates = office.delegates(item.role)
        named = {
            "delegate_work.role": delegates,
            "call_meeting.roles": delegates,
            "ask_colleague.role": [slug for slug in office.roles if slug != item.role],
        }
        return {name: roles for name, roles in named.items() if len(roles) <= ROLES_IN_SCHEMA}

    def prompt(self, turn: Turn) -> str:
        office, item = item_of(turn)
        return work_prompt(
            office, item, task=f"task_{self.name}", may_delegate=self._may_delegate(turn), board=self.steers
        )

    def started(self, turn: Turn) -> None:
        office, item = item_of(turn)
        if item.phase in RUNNABLE:
            move(office, item, Phase.RUNNING)

    def answer(self, turn: Turn, call: Any, call_id: str) -> Answer | Wait:
        office, item = item_of(turn)
        if not isinstance(call, BOARD_CALLS):
            return put_question(turn, call, call_id)
        if not call.key and isinstance(call, calls.ReadBoard):
            return Answer(board_text(office, office.home(item)))
        target, title = _below(office, item, call.key), office.roles[item.role].title
        if isinstance(call, calls.ReadBoard):
            return Answer(item_text(target))
        if isinstance(call, calls.DeleteItem):
            delete_item(office, target, by=title, reason=call.reason)
            waiting = target.dependants.filter(kind=Link.HARD, item__phase__in=UNSETTLED)
            needing = list(waiting.values_list("item__key", flat=True))
            warning = f" These need it, and fail unless you change their depends_on: {listed(needing)}."
            return Answer(f"Cancelled.{warning * bool(needing)}")
        roles = office.delegates(office.parent(target).role)
        modify_item(office, target, call, by=title, roles=roles, acting=item)
        return Answer(
            "Changed." if self.steers else "Changed. To wait for it, call delegate_work, even with no items."
        )

    def check(self, turn: Turn, result: Any) -> None:
        office, item = item_of(turn)
        if isinstance(result, calls.DelegateWork):
            if not (result.items or self.steers or awaits_children(office, item)):
                raise Refused("items is empty, and there is no work to wait for.")
            check_delegation(office, office.home(item), result.items, roles=office.delegates(item.role))
        elif isinstance(result, calls.SubmitWork):
            if not result.summary.strip():
                raise Refused("the summary is empty.")
            if self.name != ARBITRATE and awaits_children(office, item):
                raise Refused("items below yours are unfinished. To wait, call delegate_work with no items.")

    def accept(self, turn: Turn, result: Any) -> None:
        office, item = item_of(turn)
        if isinstance(result, calls.DelegateWork):
            delegate(office, office.home(item), result.items)
        if isinstance(result, calls.SubmitDelivery):
            deliver(office, result)
        if item.kind == WorkKind.INTAKE:
            move(office, item, Phase.APPROVED if office.delivery else Phase.READY)
        elif not isinstance(result, calls.SubmitWork):
            move(office, item, Phase.WAITING_FOR_CHILDREN)
        elif item.kind == WorkKind.WORK:
            submit(office, item, result)
        change(item, owner_words="")
        set_reconciling(office, item, False)
        if self.name == ARBITRATE:
            end_arbitration(office)

    def accept_text(self, turn: Turn, text: str, problem: str) -> None:
        """Prose from an agent that only had to report is its report, for a reviewer or the owner to judge."""
        office, item = item_of(turn)
        is_prose = problem == NO_RESULT_CALL and text.strip() and not text.lstrip().startswith("{")
        if is_prose and not self.steers and not awaits_children(office, item):
            self.accept(turn, self.submission(summary=text))
        else:
            move(office, item, Phase.FAILED, cause=f"{turn.agent.name} gave no usable result: {problem}.")

    def ended(self, turn: Turn) -> None:
        office, item = item_of(turn)
        office.mark(item)
        if turn.status != TurnStatus.COMPLETED:
            drop_questions(office, item, turn)

    def _may_delegate(self, turn: Turn) -> bool:
        office, item = item_of(turn)
        has_room = item.depth < limits.DELEGATION_DEPTH and office.board.item_count < limits.WORK_ITEMS
        return (has_room and bool(office.delegates(item.role))) or office.home(item).has_children


def _below(office: Office, item: WorkItem, key: str) -> WorkItem:
    target = office.find(key)
    if target is None or office.home(item) not in office.above(target):
        raise Refused(f"there is no item {key[:100]} below yours. Read the board for the keys.")
    return target


class IntakeTurn(ItemTurn):
    name = "intake"
    doing = _("planning the work")
    submission = calls.SubmitDelivery


class WorkTurn(ItemTurn):
    name = "work"
    doing = _("working")


class IntegrateTurn(ItemTurn):
    name = "integrate"
    doing = _("putting the team's work together")


class DeliverTurn(ItemTurn):
    name = "deliver"
    doing = _("writing the delivery")
    submission = calls.SubmitDelivery
    hears_notes = True


class ReconcileTurn(ItemTurn):
    name = "reconcile"
    doing = _("fitting the team's work to a change")
    steers = True


class ArbitrateTurn(ItemTurn):
    name = ARBITRATE
    doing = _("weighing your message")
    submission = calls.SubmitDelivery
    steers = True
    hears_notes = True
