"""Giving tools to many agents at once, or taking them away."""

from collections.abc import Collection, Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from company.delegation import listed
from company.models import Organization
from opc_site.agents.models import NATIVE, Agent
from opc_site.agents.services import agents_of, update_agent
from opc_site.teams.models import Member, Team
from opc_site.tools.registry import check_grants


def staff_of(organization: Organization) -> QuerySet[Agent]:
    return agents_of(organization.team_id).filter(roles__chart=organization.chart_id).distinct().only("slug")


def count_without_tools(organization: Organization) -> int:
    """An external program brings its own."""
    return staff_of(organization).filter(tools=[], runner=NATIVE).count()


@transaction.atomic
def grant_tools(
    *,
    team: Team,
    agents: Collection[str],
    tools: Sequence[str],
    by: Member | None,
    revoke: bool = False,
    dry_run: bool = False,
) -> dict[str, list[Agent]]:
    """`agents` are slugs, and keep their other tools. Gives, for each tool, those that it changed."""
    found = list(agents_of(team).filter(slug__in=agents).select_for_update(no_key=True).order_by("id"))
    if unknown := sorted(set(agents) - {agent.slug for agent in found}):
        raise ValidationError({"agents": _("There is no agent named %s.") % listed(unknown)})
    if revoke:
        # A misspelt name must not look like a tool that was taken away.
        check_grants(team, sorted(set(tools).difference(*(agent.tools for agent in found))))
    changed = {name: [agent for agent in found if (name in agent.tools) == revoke] for name in tools}
    for agent in found:
        others = [name for name in agent.tools if name not in changed]
        wanted = others if revoke else [*agent.tools, *changed]
        if set(wanted) != set(agent.tools):
            agent.team = team
            update_agent(agent=agent, by=by, tools=wanted)
    if dry_run:
        transaction.set_rollback(True)
    return changed
