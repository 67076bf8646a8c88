from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from opc_site.engine.batch import current
from opc_site.engine.locking import batched
from opc_site.engine.models import Run, Session
from opc_site.engine.modes import MODES, Mode, SessionSettings, parse
from opc_site.engine.rows import add, assign
from opc_site.engine.runs import close_work
from opc_site.engine.subscribers import has_subscribers
from opc_site.engine.usage.tallying import delete_tallies
from opc_site.errors import Conflict
from opc_site.prepared import first, prepared
from opc_site.teams.models import Team, User
from opc_site.tools.workspace import Workspace

SHARED_SETTINGS = tuple(SessionSettings.model_fields)


def find_mode(name: object) -> Mode:
    if not isinstance(name, str) or name not in MODES:
        raise ValidationError({"mode": _("Choose one of: %s.") % ", ".join(MODES)})
    return MODES[name]


def create_session(*, team: Team, by: User | None, mode: str, settings: Mapping[str, Any]) -> Session:
    """`settings` are those of the API's request: agents are named by slug."""
    chosen = find_mode(mode)
    parsed = parse(chosen.settings, settings)
    checked = chosen.check(team, parsed)
    with batched():
        shared = {name: getattr(parsed, name) for name in SHARED_SETTINGS}
        session = add(Session(team=team, mode=mode, created_by=by, **shared))
        chosen.configure(session, parsed, checked)
    return session


def update_session(*, session: Session, settings: Mapping[str, Any]) -> Session:
    """Changes the settings that every mode has. A live run keeps its budget, and follows the rest at once."""
    parsed = parse(SessionSettings, settings)
    with batched() as batch:
        session, run = lock_last_run(session.id)
        for name in parsed.model_fields_set:
            setattr(session, name, getattr(parsed, name))
        session.save(update_fields=parsed.model_fields_set)
        if run:
            batch.touch(run)
    return session


def archive_session(*, session: Session, archived: bool = True) -> Session:
    """Takes it out of the lists and the Inbox, or brings it back, as a new message or a retry also does."""
    with batched() as batch:
        session, run = lock_last_run(session.id)
        if archived and run and run.is_live:
            raise Conflict(
                _("This session has a run that has not ended. Let it finish, or cancel it, first.")
            )
        assign(session, archived_at=(session.archived_at or batch.now) if archived else None)
        if run:
            batch.touch(run)
    return session


def delete_session(*, session: Session) -> None:
    """What it spent stays in the team's month and in its usage."""
    with batched() as batch:
        session, run = lock_last_run(session.id)
        if run:
            close_work(run)
            batch.to_advance.clear()
            batch.events.clear()
            batch.writes.flush()
        transaction.on_commit(Workspace(session.id).delete)
        session.delete()


def delete_team_sessions(*, instance: Team, **_signal: Any) -> None:
    """The cascade alone would leave a deleted team's calls running and its workspaces on disk."""
    for session in instance.sessions.all():
        delete_session(session=session)
    delete_tallies(instance)


@prepared
def _lock_session(session_id: str) -> QuerySet[Any]:
    return (
        Session.objects.select_for_update(no_key=True).filter(id=session_id).annotate(heard=has_subscribers())
    )


@prepared
def _newest_run(session_id: str) -> QuerySet[Run, str]:
    return Run.objects.filter(session_id=session_id).order_by("-number").values_list("id", flat=True)[:1]


def lock_last_run(session_id: str) -> tuple[Session, Run | None]:
    """Locks the session, so that no person starts a run in it meanwhile, and then its newest run."""
    if not (session := first(_lock_session(session_id))):
        raise Session.DoesNotExist(session_id)
    if not session.heard:
        current.get().unheard.add(session.team_id)
    run = None
    # While this waits for the lock, a worker may finish the run and start its follow-up.
    while (run is None or not run.is_live) and (run_id := first(_newest_run(session_id))) != (run and run.id):
        run = current.get().run(str(run_id))
    return session, run
