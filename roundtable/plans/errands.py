"""The turns that ask providers, not a model: what they can do, and for a plan."""

from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _

from opc_site.engine.kinds import TurnKind
from opc_site.engine.models import Turn
from opc_site.engine.rows import change
from opc_site.engine.threads import new_thread
from opc_site.engine.turns import add_turn
from roundtable.table import Table


class ProviderTurn(TurnKind):
    asks_model = False

    def tool_names(self, turn: Turn) -> Sequence[str]:
        return ()


class DescribeTurn(ProviderTurn):
    name = loop = "describe_providers"
    doing = _("asking providers what they can do")


class PlanTurn(ProviderTurn):
    name = loop = "plan"
    doing = _("asking for a plan")


def add_errand(table: Table, *, kind: str, subject: str) -> Turn:
    """It is the manager's, on a thread of its own, so that many can be open at once."""
    run, manager = table.run, table.settings.manager
    assert manager
    return add_turn(run, kind=kind, agent=manager, thread_id=new_thread(run).id, subject=subject)


def await_errand(table: Table, *, kind: str) -> None:
    discussion = table.discussion
    if not (turn := discussion.turn):
        change(discussion, turn=add_errand(table, kind=kind, subject=discussion.id))
    elif not turn.is_open:
        change(discussion, error=turn.error or "The call to the providers was cancelled.")
