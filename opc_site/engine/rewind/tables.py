"""What a fork does with the engine's own tables."""

from collections.abc import Iterable

from opc_site.engine.models import (
    Action,
    Allowance,
    Call,
    Checkpoint,
    Event,
    FileVersion,
    Fork,
    Message,
    Note,
    Participant,
    Run,
    Session,
    Thread,
    Turn,
)
from opc_site.engine.rewind import rules
from opc_site.engine.rewind.past import Past


def register_engine_tables() -> None:
    rules.carry(Participant, Turn, Action, Checkpoint, Note)
    rules.carry_chosen(Session, lambda past: [Session.objects.get(id=past.session.id)])
    rules.carry_chosen(Run, lambda past: past.of(Run))
    rules.carry_chosen(Event, lambda past: Event.objects.filter(past.so_far()).order_by("run_id", "seq"))
    rules.carry_chosen(Thread, _threads)
    rules.carry_chosen(Message, _messages)
    rules.carry_chosen(FileVersion, _versions)
    # With no row for a call, nothing that adds calls up can count it twice.
    rules.leave(Call, Allowance, Fork)


def _threads(past: Past) -> Iterable[Thread]:
    used = {
        getattr(row, column.attname)
        for table in rules.CARRIED
        for column in table._meta.concrete_fields
        if column.related_model is Thread
        for row in past.of(table)
    }
    return (thread for thread in past.session.threads.all() if thread.id in used)


def _messages(past: Past) -> Iterable[Message]:
    return Message.objects.filter(past.so_far("turn__run"), thread__session=past.session).order_by("id")


def _versions(past: Past) -> Iterable[FileVersion]:
    actions = {action.id: action for action in past.of(Action)}
    for version in past.session.file_versions.order_by("id"):
        if version.action_id is None:
            if version.created_at <= past.point.at:
                yield version
        elif (action := actions.get(version.action_id)) and (
            action.finished_at or action.manifest == version.manifest
        ):
            yield version
