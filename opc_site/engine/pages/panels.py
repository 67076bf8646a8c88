"""A mode's own part of the session page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from opc_site.engine.models import Run


@dataclass(frozen=True)
class Shown:
    # Its templates get this as `panel`.
    data: Any
    # The turn that is writing the answer, whose text streams into the answer's place.
    answer_turn_id: str = ""
    # What the status line says in place of its own words, unless the run is stopped, failed or cancelled.
    status: str = ""
    # There is an answer, so the receipt is wanted although the run may not have ended.
    answered: bool = False


class Panel:
    template: str
    # Goes beside the answer, above the receipt.
    aside_template = ""
    # Takes the place of the answer and its receipt, and goes above the checkpoints.
    outcome_template = ""
    stylesheets: Sequence[str] = ()
    scripts: Sequence[str] = ()
    # Who gets a message that is sent to a live run.
    message_hint: StrOrPromise = _("Reaches each agent before its next step")

    def load(self, runs: Sequence[Run]) -> dict[str, Shown]:
        """By run id, in a number of queries that does not grow. A run may be left out."""
        raise NotImplementedError


PANELS: dict[str, Panel] = {}


def register_panel(mode: str, panel: Panel) -> None:
    PANELS[mode] = panel
