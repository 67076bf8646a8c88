"""Text sent during a live run. Each thread hears it before its next model call, or else the next run does."""

from django.db.models import Max, Q

from opc_site.engine.models import Note, Run, Turn, TurnStatus
from opc_site.engine.rows import change, create, fetch
from opc_site.teams.models import User


def add_note(run: Run, *, text: str, by: User | None) -> Note:
    change(run, notes_sent=run.notes_sent + 1)
    return create(Note(run=run, text=text, author=by))


def hear_notes(turn: Turn) -> list[Note]:
    """The run's notes that the turn's thread has not been given yet."""
    run = turn.run
    if turn.notes_heard == run.notes_sent:
        return []
    heard = run.turns.filter(thread_id=turn.thread_id).aggregate(most=Max("notes_heard"))["most"]
    change(turn, notes_heard=run.notes_sent)
    return _read(fetch(run, run.notes.order_by("seq")[heard:]))


def take_unread(run: Run) -> list[Note]:
    return _carry(fetch(run, run.notes.filter(read=False).order_by("seq"))) if run.notes_sent else []


def take_unused(run: Run) -> list[Note]:
    """The notes that are unread, or that were heard only by turns that never completed."""
    if not run.notes_sent:
        return []
    heard = run.turns.aggregate(
        at_all=Max("notes_heard", default=0),
        to_an_end=Max("notes_heard", filter=Q(status=TurnStatus.COMPLETED), default=0),
    )
    wasted = range(heard["to_an_end"], heard["at_all"])
    notes = fetch(run, run.notes.order_by("seq"))
    return _carry([note for place, note in enumerate(notes) if place in wasted or not note.read])


def _read(notes: list[Note]) -> list[Note]:
    for note in notes:
        change(note, read=True)
    return notes


def _carry(notes: list[Note]) -> list[Note]:
    for note in notes:
        change(note, read=True, carried=True)
    return notes
