"""Agents in search."""

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from opc_site.agents.models import Agent
from opc_site.agents.services import agents_of
from opc_site.search.commands import add_command
from opc_site.search.indexes import register_index
from opc_site.search.kinds import Hit, Kind, register_kind
from opc_site.search.matching import newest_matches
from opc_site.teams.models import Team


def find_agents(team: Team, query: str, limit: int) -> list[Hit]:
    agents = newest_matches(agents_of(team).defer("instructions"), query, limit)
    return [
        Hit(each.slug, each.name, reverse("agent", args=[each.slug]), each.description) for each in agents
    ]


def add_to_search() -> None:
    register_index(Agent, "name", "slug", "description")
    register_kind(Kind("agent", _("Agents"), "bot", 40, find_agents))
    add_command(label=_("New agent"), url_name="new-agent")
