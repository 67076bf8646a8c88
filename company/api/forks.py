from company.forking import first_turn
from company.models import WorkItem
from opc_site.engine.models import Turn
from opc_site.engine.rewind.api import ForkFromTurn


class ForkFromItem(ForkFromTurn):
    """Makes a new session in which this item is done again from its first turn."""

    queryset = WorkItem.objects.all()

    def turn(self) -> Turn:
        return first_turn(self.get_object())
