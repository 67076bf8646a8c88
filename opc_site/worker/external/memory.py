"""Which of a program's sessions holds a thread. The id is only ever one that the program gave."""

from dataclasses import dataclass
from hashlib import sha256

from django.db.models import Q

from opc_site.engine.models import Action, Turn
from opc_site.engine.threads import append
from opc_site.worker.external.wording import as_json, prompts
from opc_site.worker.models import ProgramSession

REPLAYED_ACTIONS = 30


@dataclass(frozen=True)
class Memory:
    session_id: str = ""
    heard: int = 0
    instructions: str = ""


def digest(instructions: str) -> str:
    return sha256(instructions.encode()).hexdigest()


def recall(thread_id: str, *, runner: str, provider: str) -> Memory:
    """Another program, or the same one at another provider, cannot go on with the session."""
    found = ProgramSession.objects.filter(thread_id=thread_id, runner=runner, provider=provider).first()
    return Memory(found.session_id, found.heard, found.instructions) if found else Memory()


def start_anew(turn: Turn, *, session_id: str, provider: str, runner: str, program: str) -> None:
    """Stores the new session, and says so in the thread if it takes the place of earlier work."""
    # A fork has the replies of its copied turns, and not their calls.
    if turn.thread.turns.filter(Q(calls__isnull=False) | Q(calls_made__gt=0)).exists():
        actions = Action.objects.filter(turn__thread_id=turn.thread_id).order_by("-id")[:REPLAYED_ACTIONS]
        listed = [(action, as_json(action.arguments)) for action in reversed(actions)]
        append(turn, role="user", text=prompts("replayed", program=program, actions=listed))
    values = {
        "runner": runner,
        "provider": provider,
        "session_id": session_id,
        "heard": 0,
        "instructions": "",
    }
    ProgramSession.objects.update_or_create(thread_id=turn.thread_id, defaults=values)


def note_heard(turn: Turn, *, messages: int, system: str) -> None:
    ProgramSession.objects.filter(thread_id=turn.thread_id).update(
        heard=messages, instructions=digest(system)
    )


def forget(turn: Turn) -> None:
    ProgramSession.objects.filter(thread_id=turn.thread_id).delete()
