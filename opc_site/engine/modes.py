"""Modes: the ways in which a session pursues a goal."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Annotated, Any

import pydantic
from django.core.exceptions import ValidationError
from django_stubs_ext import StrOrPromise
from pydantic import BeforeValidator, Field

from opc_site.engine.calls import Part
from opc_site.engine.models import Run, Session, Turn, WritePolicy
from opc_site.engine.notes import add_note
from opc_site.engine.rows import change
from opc_site.teams.models import Team, User


def _no_boolean(value: object) -> object:
    """Pydantic would read `true` as a budget of one token."""
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


Tokens = Annotated[int, Field(ge=1, le=10**15), BeforeValidator(_no_boolean)]
Dollars = Annotated[Decimal, Field(ge=Decimal("0.000001"), le=10**6)]


class SessionSettings(Part):
    title: str = Field("", max_length=200)
    write_policy: WritePolicy = WritePolicy.CONFIRM_HIGH_RISK
    budget_tokens: Tokens = Field(5_000_000, description="For each run.")
    budget_usd: Dollars = Field(Decimal(20), description="For each run.")
    max_calls: int = Field(200, ge=1, le=100_000, description="Model calls in one turn.")


def parse(model: type[pydantic.BaseModel], values: Mapping[str, Any]) -> Any:
    """Validates what a person sent, and reports each fault under its field."""
    try:
        return model.model_validate(dict(values))
    except pydantic.ValidationError as error:
        faults: dict[str, list[str]] = {}
        for fault in error.errors():
            field, *within = map(str, fault["loc"])
            faults.setdefault(field, []).append(": ".join(filter(None, [".".join(within), fault["msg"]])))
        raise ValidationError(faults) from None


class Mode:
    name: str
    label: StrOrPromise
    settings: type[SessionSettings]
    # The API route of its saved settings, if it has one.
    saved_route = ""

    def check(self, team: Team, settings: Any) -> Any:
        """Raises ValidationError for settings that the team cannot use. Its result goes to `configure`."""
        raise NotImplementedError

    def configure(self, session: Session, settings: Any, checked: Any) -> None:
        """Stores a new session's own settings."""
        raise NotImplementedError

    def describe_sessions(self, sessions: Sequence[Session]) -> dict[str, dict[str, Any]]:
        """Each session's own settings, by its id, in a number of queries that does not grow."""
        raise NotImplementedError

    def describe_runs(self, runs: Sequence[Run]) -> dict[str, dict[str, Any]]:
        """Fields that the mode adds to each run, by its id, in a number of queries that does not grow."""
        raise NotImplementedError

    def missing(self, described: Mapping[str, Any]) -> list[str]:
        """For a run's receipt, from what `describe_runs` gave: the agents whose part the answer lacks."""
        return []

    def caveats(self, described: Mapping[str, Any]) -> list[str]:
        """Likewise: a sentence for each thing that a reader of the answer should know."""
        return []

    def written_parts(self, run: Run) -> list[tuple[str, str]]:
        """For an export: what its agents wrote beside the answer, each as a title and Markdown."""
        return []

    def role_titles(self, run: Run) -> dict[str, str]:
        """What people call the roles that its events name by slug."""
        return {}

    def advance(self, run: Run) -> None:
        """Reads the run's rows and creates whatever must come next. Idempotent, with no I/O."""
        raise NotImplementedError

    def advance_stopped(self, run: Run) -> None:
        """What cannot wait for a stopped run to be resumed. Any turn that it creates is held."""

    def retry(self, run: Run) -> None:
        """Reopens what made the run fail."""
        raise NotImplementedError

    def retry_parts(self, run: Run, *, by: User | None) -> bool:
        """Whether a live run had parts that waited for a person to mend something. They now go on."""
        return False

    def cancel(self, run: Run) -> None:
        """Closes the mode's own rows. The turns and checkpoints that it leaves open are closed next."""

    def holds(self, turn: Turn) -> bool:
        """Whether the turn must wait although the run is going on."""
        return False

    def steer(self, run: Run, *, text: str, by: User | None, about: str) -> None:
        """Takes text that was sent to a live run, and answers no question."""
        add_note(run, text=text, by=by)

    def follow_up(self, run: Run, *, text: str, by: User | None, about: str) -> bool:
        """Whether the completed run has taken the text up again. If not, the text starts a new run."""
        return False

    def instruct(self, turn: Turn, *, text: str, by: User | None) -> None:
        """Takes the instruction of a fork, in which this turn is done again."""
        change(turn, aside=text)

    def suspension(self, run: Run) -> dict[str, Any]:
        """Where the work stood, for the checkpoint of a run that is being stopped."""
        return {}


MODES: dict[str, Mode] = {}


def register_mode(mode: Mode) -> None:
    MODES[mode.name] = mode


def mode_of(run: Run) -> Mode:
    return MODES[run.session.mode]
