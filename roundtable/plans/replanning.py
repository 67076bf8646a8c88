"""A person asks the provider for a new revision of the plan."""

from django.utils.translation import gettext as _

from opc_site.engine.checkpoints import pending, withdraw
from opc_site.engine.controls import resume_run
from opc_site.engine.endings import cancel_turn
from opc_site.engine.locking import batched
from opc_site.engine.models import Run, RunStatus
from opc_site.engine.rows import advance_later, change, emit
from opc_site.engine.runs import reopen_run
from opc_site.engine.sessions import lock_last_run
from opc_site.engine.steering import clean_text
from opc_site.errors import Conflict
from opc_site.teams.models import User
from roundtable.models import Phase
from roundtable.plans.approvals import PlanApproval
from roundtable.plans.intake import plan_of
from roundtable.plans.scheduling import in_hand, put_back
from roundtable.table import table_by_id


def replan(*, run: Run, text: str = "", by: User | None) -> Run:
    """`text` is added to the objective. A run that has completed, failed or been stopped goes on."""
    text = clean_text(text)
    with batched():
        _session, last = lock_last_run(run.session_id)
        if last is None or last.id != run.id:
            raise Conflict(_("The session has gone on since this run. Send a message instead."))
        if last.status == RunStatus.CANCELLED or not (plan := plan_of(last)):
            raise Conflict(_("This run has no plan to make again."))
        discussion, tasks = table_by_id(last, plan.discussion_id).discussion, in_hand(plan)
        if discussion.phase == Phase.PLANNING and last.is_live:
            raise Conflict(_("A new plan has been asked for already."))
        if any(task.action_id for task in tasks):
            raise Conflict(_("Tasks are running. Stop the run, let them finish, and then plan again."))

        for task in tasks:
            put_back(task)
        for checkpoint in pending(last, kind=PlanApproval.name):
            withdraw(checkpoint)
        if discussion.turn:
            cancel_turn(discussion.turn)
        objective = "\n\n".join(filter(None, [discussion.delegation["objective"], text]))
        delegation = discussion.delegation | {"objective": objective}
        change(discussion, phase=Phase.PLANNING, delegation=delegation, turn=None, error="", refusal="")
        change(last, answer="", partial_failure=False)
        emit(last, "plan.replan_requested", {"id": plan.id})
        if not last.is_live:
            reopen_run(last)
        elif last.status == RunStatus.STOPPED:
            resume_run(run=last, by=by)
        advance_later(last)
    return last
