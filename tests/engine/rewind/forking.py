"""Forking in tests, and reading what a session holds."""

from django.core import serializers

from opc_site.engine.rewind import rules
from opc_site.engine.rewind.forks import fork_session
from opc_site.tools.workspace import Workspace


def fork(turn, **changes):
    return fork_session(turn=turn, by=turn.run.created_by, **changes)


def turn_of(run, kind, agent=None):
    turns = run.turns.filter(kind=kind).order_by("seq")
    return (turns.filter(agent__slug=agent) if agent else turns).first()


def files(session_id):
    workspace = Workspace(session_id)
    return {file.path: (workspace.root / file.path).read_text() for file in workspace.list()}


def everything(session_id):
    """Each row and each file of the session."""
    tables = [
        table.objects.filter(**{path: session_id}).order_by("pk") for table, path in rules.owned().items()
    ]
    return [serializers.serialize("json", rows) for rows in tables], files(session_id)
