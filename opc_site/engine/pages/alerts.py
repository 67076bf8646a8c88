"""What a browser may notify a person of. Only pages in which notifications are on watch it."""

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet

from opc_site.engine.controls import Suspended
from opc_site.engine.models import Run, RunStatus
from opc_site.engine.pages.cards import Card, for_cards, open_checkpoints
from opc_site.engine.pages.parts import LivePage, Look, Part, Progress

NEWEST = 10


class LiveAlerts(LivePage):
    name = "alerts"
    pause_seconds = 1

    def look(self, progress: Progress) -> Look:
        asked, ended = self._asked().values_list("id"), self._ended().values_list("id", "finished_at")
        return Look({"alerts": (list(asked[:NEWEST]), list(ended[:NEWEST]))})

    def load(self, parts: Collection[str], progress: Progress) -> dict[str, Part]:
        context = {
            "cards": [Card(each) for each in for_cards(self._asked())[:NEWEST]],
            "runs": self._ended().select_related("session").defer("goal", "answer")[:NEWEST],
        }
        return {"alerts": Part("live/alerts.html", context)}

    def _asked(self) -> QuerySet[Any]:
        return open_checkpoints(self.team_id).exclude(kind=Suspended.name).reverse()

    def _ended(self) -> QuerySet[Run]:
        runs = Run.objects.filter(team_id=self.team_id, finished_at__isnull=False)
        return runs.exclude(status=RunStatus.CANCELLED).order_by("-finished_at")
