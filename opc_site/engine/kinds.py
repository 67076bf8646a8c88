"""Kinds of turn. A mode describes each of its own, and the worker carries out all of them alike."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from django_stubs_ext import StrOrPromise

from opc_site.engine.calls import Choices, EngineCall
from opc_site.engine.models import Turn

# The problem that `accept_text` is given when the reply was only text.
NO_RESULT_CALL = "it made no result call"


class Reach(Enum):
    """Which of its agent's tools a turn may use."""

    READ = "read"
    ALL = "all"


class Refused(Exception):
    """A well-formed call that cannot be granted. The model reads the reason and tries again."""


@dataclass(frozen=True)
class Answer:
    text: str
    # The model must see it before a result call made beside it can count.
    must_read: bool = False


@dataclass(frozen=True)
class Wait:
    """The turn lets go of its worker until it is woken."""


class TurnKind:
    """Every method runs under the run's lock, and does no I/O beyond the database."""

    name: str
    # Its text becomes the run's answer, so a chat client is sent it while it is written.
    writes_answer = False
    # Completes "{agent} is ...".
    doing: StrOrPromise
    reach = Reach.ALL
    # A turn that asks no model only carries out the actions that it was given.
    asks_model = True
    hears_notes = True
    # Its thread outlasts runs, so advice goes in the system prompt, from which it can be withdrawn.
    advised = False
    # Nothing waits for it, so it gets one model call, no second attempt, and no plea for more budget.
    optional = False
    # What carries it out: a name that was given to the worker's `register_loop`.
    loop = "native"

    def read_ahead(self, turns: Sequence[Turn]) -> None:
        """Reads together what would otherwise be read for each of these turns of one run."""

    def topics(self, turns: Sequence[Turn]) -> Mapping[str, str]:
        """For pages, which take no lock: what these turns are about, by subject."""
        return {}

    def results(self, turn: Turn) -> Sequence[type[EngineCall]]:
        """The calls that end the turn. With none, it ends in plain text."""
        return ()

    def tiny_results(self, turn: Turn) -> Sequence[type[EngineCall]]:
        """Those that a tiny model is offered. It chooses at random, so each must bring the end nearer."""
        return self.results(turn)

    def calls(self, turn: Turn) -> Sequence[type[EngineCall]]:
        """The calls that `answer` takes, which do not end the turn."""
        return ()

    def choices(self, turn: Turn) -> Choices:
        return {}

    def tool_names(self, turn: Turn) -> Sequence[str]:
        return turn.agent.tools

    def prompt(self, turn: Turn) -> str:
        """Written once, when the turn first starts."""
        raise NotImplementedError

    def started(self, turn: Turn) -> None:
        """Each time that a worker takes it up."""

    def answer(self, turn: Turn, call: Any, call_id: str) -> Answer | Wait:
        """After a Wait it is asked again, with the same id. It may raise Refused before it writes."""
        raise NotImplementedError

    def turn_away(self, turn: Turn, name: str, *, again: bool) -> str:
        """Why a call is refused unread, if it is. `again`: its reply has an earlier call of that name."""
        return ""

    def follows_through(self, turn: Turn) -> bool:
        """Whether it watches over work elsewhere, so that a stop, a failure or a cancel lets it go on."""
        return False

    def check(self, turn: Turn, result: Any) -> None:
        """Raises Refused if the turn cannot end so. It writes nothing."""

    def accept(self, turn: Turn, result: Any) -> None:
        """The turn has ended in this result call."""
        raise NotImplementedError

    def accept_text(self, turn: Turn, text: str, problem: str) -> None:
        """The turn has ended in plain text or, with a `problem`, in a result that is past repair."""
        raise NotImplementedError

    def looped(self, turn: Turn) -> None:
        """The turn has failed because its model kept replying, and never with a result."""

    def ended(self, turn: Turn) -> None:
        """The turn has completed, failed or been cancelled. This comes before `accept`."""


KINDS: dict[str, TurnKind] = {}


def register_kinds(*kinds: TurnKind) -> None:
    KINDS.update({kind.name: kind for kind in kinds})


def kind_of(turn: Turn) -> TurnKind:
    return KINDS[turn.kind]


def read_ahead(turns: Iterable[Turn]) -> None:
    alike = defaultdict(list)
    for turn in turns:
        alike[turn.run_id, turn.kind].append(turn)
    for (_run_id, kind), some in alike.items():
        KINDS[kind].read_ahead(some)


def topic_of(turn: Turn) -> str:
    return kind_of(turn).topics([turn]).get(turn.subject, "")
