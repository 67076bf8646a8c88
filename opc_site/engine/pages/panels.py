"""A mode's own part of the session page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from opc_site.engine.models import Run


@dataclass(frozen=True)
class Shown:
    # Its templates get this as `panel`.
    data: Any
    # The turn that is writing the answer, whose text streams into the answer's place.
    answer_turn_id: str = ""


class Panel:
    template: str
    # Goes beside the answer, above the receipt.
    aside_template = ""

    def load(self, runs: Sequence[Run]) -> dict[str, Shown]:
        """By run id, in a number of queries that does not grow. A run may be left out."""
        raise NotImplementedError


PANELS: dict[str, Panel] = {}


def register_panel(mode: str, panel: Panel) -> None:
    PANELS[mode] = panel
