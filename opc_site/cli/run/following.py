"""Pursues one goal in this process, until its run ends or needs a person who is not there."""

import signal
import sys
from contextlib import suppress

from opc_site.cli.run.asking import ask
from opc_site.cli.run.own_shift import OwnShift, own_shift
from opc_site.cli.run.progress import Progress
from opc_site.cli.terminal import tell
from opc_site.engine.controls import stop_run
from opc_site.engine.models import Run, RunStatus, Session
from opc_site.engine.steering import send_message
from opc_site.errors import Conflict


def pursue(*, session: Session, goal: str) -> Run:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    with own_shift(session.id) as shift:
        try:
            run = send_message(session=session, text=goal, by=None)
            shift.run_id = run.id
            _follow(run, shift)
        except KeyboardInterrupt:
            _stop(session)
            raise
    return run


def _follow(run: Run, shift: OwnShift) -> None:
    progress = Progress(run)
    while True:
        run.refresh_from_db()
        progress.catch_up()
        # A completed run may still be drawing its lessons.
        if not (run.is_live or (run.status == RunStatus.COMPLETED and run.active_turns)):
            return
        if run.status in (RunStatus.WAITING, RunStatus.STOPPED):
            if not _ask_at_terminal(run):
                return
        elif reason := shift.next_hint().get("progress"):
            progress.waiting(reason)


def _ask_at_terminal(run: Run) -> bool:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    try:
        if checkpoint := run.checkpoints.filter(closed_at=None).order_by("seq").first():
            ask(checkpoint)
    except EOFError:
        return False
    return True


def _stop(session: Session) -> None:
    if run := session.runs.filter(finished_at=None).first():
        with suppress(Conflict):
            stop_run(run=run, by=None)
            tell("\nStopped. Finished work is kept: start `opc serve` to resume the run from the Inbox.")
