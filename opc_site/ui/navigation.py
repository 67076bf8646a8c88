"""What the sidebar and Settings offer. Each app adds its own in `AppConfig.ready`."""

from bisect import insort
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from django.urls import reverse
from django_stubs_ext import StrOrPromise

from opc_site.teams.access import TeamRequest
from opc_site.teams.models import Role


@dataclass(frozen=True)
class Link:
    label: StrOrPromise
    url_name: str
    order: int
    role: Role
    icon: str = ""
    count: Callable[[TeamRequest], int] | None = None

    @property
    def group(self) -> int:
        """The sidebar has a gap before 40 and 80: daily work, then the team's agents, then upkeep."""
        return self.order // 40


@dataclass(frozen=True)
class Section:
    template: str
    context: Callable[[TeamRequest], dict[str, Any]]
    order: int


nav_items: list[Link] = []
settings_tabs: list[Link] = []
sidebar_sections: list[Section] = []


def add_nav_item(
    *,
    label: StrOrPromise,
    url_name: str,
    icon: str,
    order: int,
    role: Role = Role.VIEWER,
    count: Callable[[TeamRequest], int] | None = None,
) -> None:
    insort(nav_items, Link(label, url_name, order, role, icon, count), key=attrgetter("order"))


def add_settings_tab(*, label: StrOrPromise, url_name: str, order: int, role: Role = Role.VIEWER) -> None:
    insort(settings_tabs, Link(label, url_name, order, role), key=attrgetter("order"))


def add_sidebar_section(
    *, template: str, context: Callable[[TeamRequest], dict[str, Any]], order: int = 50
) -> None:
    insort(sidebar_sections, Section(template, context, order), key=attrgetter("order"))


def offered(links: list[Link], request: TeamRequest) -> list[dict[str, Any]]:
    """The links that this member may follow. The current one is the longest that the path starts with."""
    allowed = {reverse(link.url_name): link for link in links if request.member.can(link.role)}
    within = (url for url in allowed if request.path == url or (url != "/" and request.path.startswith(url)))
    current = max(within, key=len, default=None)
    return [
        {"link": link, "url": url, "current": url == current, "count": link.count and link.count(request)}
        for url, link in allowed.items()
    ]
