"""Opening and closing the points where a run waits for a person."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from opc_site.engine.batch import current
from opc_site.engine.models import Checkpoint, CheckpointStatus, Run, Turn
from opc_site.engine.rows import advance_later, change, create, fetch, get
from opc_site.engine.turns import wake
from opc_site.teams.models import User
from opc_site.wording import Wording, in_english


@dataclass(frozen=True)
class Response:
    by: User | None
    decision: str = ""
    text: str = ""
    # What one kind takes beyond those, such as a new budget.
    extra: Mapping[str, Any] = field(default_factory=dict)


class CheckpointKind:
    name: str
    label: StrOrPromise
    # Each decision and the words on its button. A kind with none is a question, which text answers.
    choices: Mapping[str, StrOrPromise] = {}
    # For the terminal, which has no fields: what `read_words` understands.
    words_hint: StrOrPromise = ""

    def read_words(self, text: str) -> Mapping[str, Any]:
        """A response's `extra`, from the words that were typed after the choice."""
        return {}

    def check(self, checkpoint: Checkpoint, response: Response) -> None:
        if not self.choices:
            if not response.text.strip():
                raise ValidationError({"text": _("Write an answer.")})
        elif response.decision not in self.choices:
            raise ValidationError({"decision": _("Choose one of: %s.") % ", ".join(self.choices)})

    def resolve(self, checkpoint: Checkpoint, response: Response) -> None:
        """Acts on the response. The checkpoint is closed already."""

    def closed(self, checkpoint: Checkpoint) -> None:
        """Wakes what waited for it, whether it was resolved or withdrawn."""
        if checkpoint.turn_id:
            wake(get(checkpoint.run, Turn, checkpoint.turn_id))


CHECKPOINT_KINDS: dict[str, CheckpointKind] = {}


def register_checkpoints(*kinds: CheckpointKind) -> None:
    CHECKPOINT_KINDS.update({kind.name: kind for kind in kinds})


def pending(run: Run, **filters: Any) -> list[Checkpoint]:
    return fetch(run, run.checkpoints.filter(closed_at=None, **filters).order_by("seq"))


def ask(
    run: Run, *, kind: str, subject: str, reason: str, prompt: str | Wording, more: str = "", **links: Any
) -> Checkpoint:
    """Opens the checkpoint, unless one of this kind is pending for the subject.

    `more` follows the prompt for readers who have no page, such as the API's and the terminal's.
    """
    if existing := pending(run, kind=kind, subject=subject):
        return existing[0]
    current.get().inbox_changed.add(run.id)
    if not isinstance(prompt, str):
        links["wording"], prompt = prompt, in_english(prompt)
    return create(
        Checkpoint(run=run, kind=kind, subject=subject, reason=reason, prompt=prompt + more, **links)
    )


def resolve(checkpoint: Checkpoint, response: Response) -> None:
    kind = CHECKPOINT_KINDS[checkpoint.kind]
    kind.check(checkpoint, response)
    decision = response.decision if kind.choices else ""
    _close(
        checkpoint, CheckpointStatus.RESOLVED, decision=decision, text=response.text, answered_by=response.by
    )
    kind.resolve(checkpoint, response)


def withdraw(checkpoint: Checkpoint) -> None:
    """Cancels it. If the run still needs the answer, it asks again."""
    _close(checkpoint, CheckpointStatus.CANCELLED)


def _close(checkpoint: Checkpoint, status: CheckpointStatus, **values: Any) -> None:
    batch, run = current.get(), checkpoint.run
    change(checkpoint, status=status, closed_at=batch.now, **values)
    batch.inbox_changed.add(run.id)
    CHECKPOINT_KINDS[checkpoint.kind].closed(checkpoint)
    advance_later(run)
