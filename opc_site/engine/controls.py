"""Stop, resume, cancel and retry."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from opc_site.engine.batch import current
from opc_site.engine.checkpoints import CheckpointKind, Response, ask, pending, resolve, withdraw
from opc_site.engine.endings import cancel_turn
from opc_site.engine.locking import batched, locked
from opc_site.engine.models import Checkpoint, Run, RunStatus, Turn
from opc_site.engine.modes import mode_of
from opc_site.engine.rows import change, get
from opc_site.engine.runs import close_work, reopen_run
from opc_site.engine.sessions import lock_last_run
from opc_site.engine.turns import apply_holds
from opc_site.errors import Conflict
from opc_site.teams.models import User
from opc_site.wording import wording


def stop_run(*, run: Run, by: User | None) -> Run:
    with locked(run.id) as run:
        if not run.is_live:
            raise Conflict(_("This run is no longer active."))
        change(run, status=RunStatus.STOPPED)
        apply_holds(run)
        _suspension(run, by)
    return run


def resume_run(*, run: Run, by: User | None) -> Run:
    with locked(run.id) as run:
        if run.status != RunStatus.STOPPED:
            raise Conflict(_("This run is not stopped."))
        resolve(_suspension(run, by), Response(by=by, decision="resume"))
    return run


def cancel_run(*, run: Run, by: User | None) -> Run:
    """A failed run can be cancelled too. It keeps its cause, and no longer waits for a retry."""
    with locked(run.id) as run:
        if run.status == RunStatus.COMPLETED:
            raise Conflict(_("This run is no longer active."))
        if run.status != RunStatus.CANCELLED:
            close_work(run)
            change(run, status=RunStatus.CANCELLED, finished_at=run.finished_at or current.get().now)
            current.get().inbox_changed.add(run.id)
    return run


def retry_run(*, run: Run, by: User | None) -> Run:
    with batched():
        _session, last = lock_last_run(run.session_id)
        if last is None or last.id != run.id:
            raise Conflict(_("The session has gone on since this run. Send the message again instead."))
        if last.is_live and mode_of(last).retry_parts(last, by=by):
            return last
        if last.status != RunStatus.FAILED:
            raise Conflict(_("Only a failed run can be retried."))
        reopen_run(last)
        mode_of(last).retry(last)
        apply_holds(last)
    return last


def drop_turn(*, turn: Turn) -> None:
    """Cancels one turn. Its mode goes on as it would if the turn had failed."""
    with locked(turn.run_id) as run:
        turn = get(run, Turn, turn.id)
        if not turn.is_open:
            raise Conflict(_("This turn has ended."))
        cancel_turn(turn)
        # It may have been the one turn that the budget could not cover. Any other asks again.
        for checkpoint in pending(run, kind="budget"):
            withdraw(checkpoint)


def _suspension(run: Run, by: User | None) -> Checkpoint:
    prompt = (
        wording(gettext_noop("Stopped by %(person)s."), person=by)
        if by
        else wording(gettext_noop("Stopped."))
    )
    prompt += wording(gettext_noop("Resume as it was, or say what to do differently."))
    if existing := pending(run, kind=Suspended.name):
        return existing[0]
    details = mode_of(run).suspension(run)
    return ask(run, kind=Suspended.name, subject=run.id, reason="stopped", prompt=prompt, details=details)


def direct(run: Run, *, text: str, by: User | None, about: str = "") -> None:
    """Gives text to a live run. A stopped one goes on with it."""
    if run.status == RunStatus.STOPPED:
        resolve(_suspension(run, by), Response(by=by, text=text, extra={"work_item": about}))
    else:
        mode_of(run).steer(run, text=text, by=by, about=about)


class Suspended(CheckpointKind):
    name = "suspended"
    label = gettext_lazy("Stopped")
    choices = {"resume": gettext_lazy("Resume")}

    def check(self, checkpoint: Checkpoint, response: Response) -> None:
        if response.decision or not response.text.strip():
            super().check(checkpoint, response)

    def resolve(self, checkpoint: Checkpoint, response: Response) -> None:
        run = checkpoint.run
        change(run, status=RunStatus.RUNNING)
        if response.text.strip():
            direct(run, text=response.text, by=response.by, about=str(response.extra.get("work_item", "")))
        apply_holds(run)
