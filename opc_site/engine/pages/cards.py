"""Open checkpoints, as the cards on which people answer them.

A kind may have its own template, `engine/checkpoints/{kind}.html`, which extends `card.html` there.
"""

import json
import re
from dataclasses import dataclass
from decimal import ROUND_UP, Decimal
from functools import cached_property
from typing import NamedTuple

from django.db.models import QuerySet
from django.template.loader import select_template

from opc_site.engine.checkpoints import CHECKPOINT_KINDS, CheckpointKind
from opc_site.engine.models import Budget, Checkpoint, CheckpointStatus
from opc_site.tools.workspace import Workspace

# Controls, and characters that take no room or reorder their neighbours.
UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff]")
CENT = Decimal("0.01")


class Argument(NamedTuple):
    name: str
    value: str


@dataclass
class Card:
    checkpoint: Checkpoint

    @property
    def kind(self) -> CheckpointKind:
        return CHECKPOINT_KINDS[self.checkpoint.kind]

    @property
    def template(self) -> object:
        return select_template([f"engine/checkpoints/{name}.html" for name in (self.kind.name, "card")])

    @cached_property
    def arguments(self) -> list[Argument]:
        """Shortest first, so that a long one cannot bury another."""
        given = self.checkpoint.action.arguments if self.checkpoint.action else {}
        arguments = (Argument(visible(name), visible(as_text(value))) for name, value in given.items())
        return sorted(arguments, key=lambda each: (len(each.value), each.name))

    @cached_property
    def diff(self) -> str:
        if not (action := self.checkpoint.action):
            return ""
        change = Workspace(self.checkpoint.run.session_id).preview_change(action.tool, action.arguments)
        return visible((change or "").replace("\r\n", "\n"))

    @property
    def is_team_budget(self) -> bool:
        return self.checkpoint.reason.startswith("team")

    @property
    def is_in_dollars(self) -> bool:
        return self.checkpoint.reason.endswith("usd")

    @property
    def suggested_budget(self) -> Decimal | int:
        """Twice as much, and at least enough for some calls."""
        run = self.checkpoint.run
        budget: Budget = run.team.budget if self.is_team_budget else run
        if self.is_in_dollars:
            return max(2 * (budget.budget_usd or CENT), Decimal(1)).quantize(CENT, ROUND_UP)
        return max(2 * (budget.budget_tokens or 0), 100_000)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def visible(text: str) -> str:
    """Spells out what could make a command look like another."""
    return UNSEEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)


def open_checkpoints(team_id: str) -> QuerySet[Checkpoint]:
    """Oldest first, so that a new one never moves a button that somebody is about to press."""
    return Checkpoint.objects.filter(run__team_id=team_id, status=CheckpointStatus.PENDING).order_by("id")


def for_cards(checkpoints: QuerySet[Checkpoint]) -> QuerySet[Checkpoint]:
    related = checkpoints.select_related("turn", "action__agent", "run__session", "run__team__budget")
    return related.defer("run__goal", "run__answer")
