"""The palette's commands and their keys: the pages of the sidebar and Settings, and what apps add."""

from dataclasses import dataclass

from django.urls import reverse
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from opc_site.teams.models import Member, Role
from opc_site.ui import navigation

# By the name of the page's route. Two keys are pressed one after the other.
KEYS = {
    "home": "c",
    "inbox": "g i",
    "sessions": "g s",
    "agents": "g a",
    "roundtables": "g r",
    "organizations": "g o",
    "knowledge": "g k",
    "usage": "g u",
    "settings": "g ,",
}


@dataclass(frozen=True)
class Command:
    label: StrOrPromise
    url_name: str
    icon: str
    role: Role

    @property
    def url(self) -> str:
        return reverse(self.url_name)

    @property
    def keys(self) -> str:
        return KEYS.get(self.url_name, "")


_added: list[Command] = []


def add_command(*, label: StrOrPromise, url_name: str, icon: str = "plus", role: Role = Role.MEMBER) -> None:
    """Call from `AppConfig.ready`. It takes the place of a sidebar entry for the same page."""
    _added.append(Command(label, url_name, icon, role))


def commands_for(member: Member) -> list[Command]:
    pages = [Command(link.label, link.url_name, link.icon, link.role) for link in navigation.nav_items]
    settings = [
        Command(_("Settings: %s") % link.label, link.url_name, "settings", link.role)
        for link in navigation.settings_tabs
    ]
    by_page = {command.url_name: command for command in (*pages, *_added, *settings)}
    return [command for command in by_page.values() if member.can(command.role)]
