"""The agents that can search a team's knowledge."""

from collections.abc import Iterable

from django.db import transaction

from opc_site.agents.models import Agent
from opc_site.agents.services import agents_of, update_agent
from opc_site.knowledge.tools import SEARCH_KNOWLEDGE
from opc_site.teams.models import Member, Team

TOOL = SEARCH_KNOWLEDGE.name


def readers_of(team: Team) -> list[Agent]:
    return [agent for agent in agents_of(team).only("name", "tools").order_by("name") if TOOL in agent.tools]


@transaction.atomic
def set_readers(*, by: Member, agents: Iterable[Agent]) -> None:
    """These have the tool, and the team's other agents do not."""
    chosen = set(agents)
    for agent in agents_of(by.team).select_for_update(no_key=True).order_by("id"):
        if (agent in chosen) != (TOOL in agent.tools):
            others = [name for name in agent.tools if name != TOOL]
            update_agent(agent=agent, by=by, tools=[*others, TOOL] if agent in chosen else others)
