"""What waits for a team and what it has running: the sidebar, Home's lists and the Inbox."""

from collections.abc import Collection
from typing import Any

from django.core.handlers.asgi import ASGIRequest
from django.core.paginator import Paginator
from django.db.models import Count, Exists, Max, OuterRef, QuerySet, Subquery

from opc_site.engine.models import Run, RunStatus, Session
from opc_site.engine.pages.activity import AT_WORK
from opc_site.engine.pages.cards import Card, for_cards, open_checkpoints
from opc_site.engine.pages.parts import LivePage, Look, Part, Progress
from opc_site.teams.access import TeamRequest

RECENT = 12
ON_HOME = 5
IN_INBOX = 25


def sessions_of(team_id: str, *, archived: bool = False) -> QuerySet[Any]:
    """Newest first, each with the `status` of its newest run."""
    newest = Run.objects.filter(session=OuterRef("id")).order_by("-number").values("status")[:1]
    sessions = Session.objects.filter(team_id=team_id, archived_at__isnull=not archived)
    return sessions.annotate(status=Subquery(newest)).order_by("-active_at")


def retryable_runs(team_id: str) -> QuerySet[Run]:
    later = Run.objects.filter(session=OuterRef("session"), number__gt=OuterRef("number"))
    failed = _listed(team_id).filter(status=RunStatus.FAILED, session__archived_at=None)
    return failed.filter(~Exists(later)).order_by("-id")


def _listed(team_id: str) -> QuerySet[Run]:
    return Run.objects.filter(team_id=team_id).select_related("session").defer("goal", "answer")


def _running(team_id: str) -> QuerySet[Run]:
    return _listed(team_id).filter(status__in=AT_WORK).order_by("-id")


def _waiting(team_id: str) -> tuple[dict[str, Any], dict[str, Any]]:
    return (
        open_checkpoints(team_id).aggregate(count=Count("id"), last=Max("id")),
        retryable_runs(team_id).aggregate(count=Count("id"), last=Max("finished_at")),
    )


def waiting_count(team_id: str) -> int:
    return sum(each["count"] for each in _waiting(team_id))


def inbox_count(request: TeamRequest) -> int:
    return waiting_count(request.team.id)


def sidebar_context(request: TeamRequest) -> dict[str, Any]:
    # Under WSGI, as with `runserver`, there is no socket to open.
    return {
        "sessions": sessions_of(request.team.id)[:RECENT],
        "has_sockets": isinstance(request, ASGIRequest),
    }


class LiveSidebar(LivePage):
    name = "sidebar"

    def look(self, progress: Progress) -> Look:
        recent = list(sessions_of(self.team_id).values_list("id", "title", "status")[:RECENT])
        return Look({"inbox-count": waiting_count(self.team_id), "recent-sessions": recent})

    def load(self, parts: Collection[str], progress: Progress) -> dict[str, Part]:
        return {
            "inbox-count": Part("live/count.html", {"count": waiting_count(self.team_id)}),
            "recent-sessions": Part("live/recent.html", {"sessions": sessions_of(self.team_id)[:RECENT]}),
        }


class LiveHome(LivePage):
    name = "home"

    def look(self, progress: Progress) -> Look:
        running = list(_running(self.team_id).values_list("id", "status", "input_tokens")[:ON_HOME])
        return Look({"overview": (_waiting(self.team_id), running)})

    def load(self, parts: Collection[str], progress: Progress) -> dict[str, Part]:
        return {"overview": Part("engine/overview.html", self.context())}

    def context(self) -> dict[str, Any]:
        cards = [Card(each) for each in for_cards(open_checkpoints(self.team_id))[:ON_HOME]]
        return {
            "cards": cards,
            "failed": list(retryable_runs(self.team_id)[: ON_HOME - len(cards)]),
            "running": list(_running(self.team_id)[:ON_HOME]),
        }


class LiveInbox(LivePage):
    """Its key is the number of the page."""

    name = "inbox"

    def look(self, progress: Progress) -> Look:
        return Look({"waiting": _waiting(self.team_id)})

    def load(self, parts: Collection[str], progress: Progress) -> dict[str, Part]:
        return {"waiting": Part("engine/waiting.html", self.context())}

    def context(self) -> dict[str, Any]:
        """Checkpoints come first, and failed runs go on from where they end."""
        asked, failed = (each["count"] for each in _waiting(self.team_id))
        page = Paginator(range(asked + failed), IN_INBOX).get_page(self.key)
        start, end = (page.number - 1) * IN_INBOX, page.number * IN_INBOX
        return {
            "page": page,
            "cards": [Card(each) for each in for_cards(open_checkpoints(self.team_id))[start:end]],
            "failed": list(retryable_runs(self.team_id)[max(start - asked, 0) : max(end - asked, 0)]),
        }
