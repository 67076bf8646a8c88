"""Organizations. Each change makes a new chart, so runs that are under way keep theirs. Unused ones go."""

from collections import Counter
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field

from company.delegation import listed
from company.models import Chart, Organization, Role
from opc_site import limits
from opc_site.agents.models import Agent
from opc_site.agents.services import agents_of
from opc_site.engine.calls import Part
from opc_site.engine.modes import parse
from opc_site.errors import Conflict
from opc_site.teams.models import Team
from opc_site.text import storable

Slug = Annotated[str, Field(max_length=100, pattern=r"^[-a-zA-Z0-9_]+$")]
Words = Annotated[str, AfterValidator(storable)]


class RolePlan(Part):
    slug: Slug
    agent: Slug
    reports_to: Slug | None = None
    title: Words = Field("", max_length=200)
    responsibility: Words = Field("", max_length=10_000)
    max_parallel: int | None = Field(None, ge=1, le=limits.WORK_ITEMS, description="Items at work at once.")
    may_delegate_to: list[Slug] = Field([], max_length=limits.ROLES, description="Beside its direct reports.")


class OrganizationPlan(Part):
    slug: Slug
    name: Words = Field("", max_length=200)
    description: Words = Field("", max_length=500)
    max_reworks: int = Field(5, ge=0, le=100)
    ask_when_unverified: bool = False
    roles: list[RolePlan] = Field(min_length=1, max_length=limits.ROLES)


def organizations_of(team: Team) -> QuerySet[Organization]:
    return Organization.objects.filter(team=team, deleted=False)


def save_organization(
    *, team: Team, plan: Mapping[str, Any], replacing: Organization | None = None
) -> Organization:
    """`plan` is the API's request. An organization keeps its slug."""
    wanted: OrganizationPlan = parse(
        OrganizationPlan, {**plan, "slug": replacing.slug} if replacing else plan
    )
    agents = check_roles(team=team, roles=wanted.roles)
    organization = replacing or Organization(team=team, slug=wanted.slug)
    organization.name, organization.description = wanted.name or wanted.slug, wanted.description
    try:
        with transaction.atomic():
            organization.chart = chart = Chart.objects.create(
                team=team, max_reworks=wanted.max_reworks, ask_when_unverified=wanted.ask_when_unverified
            )
            Role.objects.bulk_create(_role(chart, role, agents[role.agent]) for role in wanted.roles)
            organization.save(update_fields=["name", "description", "chart"] if replacing else None)
            Chart.objects.filter(team=team, organization=None, boards=None).delete()
    except IntegrityError:
        raise ValidationError({"slug": _("Your team already has an organization with this slug.")}) from None
    return organization


def check_roles(*, team: Team, roles: list[RolePlan]) -> dict[str, Agent]:
    """Refuses what is not a tree of the team's agents. Gives those agents, by slug."""
    agents = {agent.slug: agent for agent in agents_of(team).filter(slug__in={role.agent for role in roles})}
    if fault := _fault(roles, agents):
        raise ValidationError({"roles": fault})
    return agents


def plan_of(organization: Organization) -> dict[str, Any]:
    """What `save_organization` takes to make it again. Prefetch `chart__roles__agent` for many."""
    chart = organization.chart
    return {
        "slug": organization.slug,
        "name": organization.name,
        "description": organization.description,
        "max_reworks": chart.max_reworks,
        "ask_when_unverified": chart.ask_when_unverified,
        "roles": [
            {name: getattr(role, name) for name in RolePlan.model_fields}
            | {"agent": role.agent.slug, "reports_to": role.reports_to or None}
            for role in chart.roles.all()
        ],
    }


def delete_organization(*, organization: Organization) -> None:
    organization.deleted = True
    organization.save(update_fields=["deleted"])


def keep_staff(*, agent: Agent, **_signal: Any) -> None:
    staffed = organizations_of(agent.team).filter(chart__roles__agent=agent).distinct()
    if names := [organization.name for organization in staffed]:
        raise Conflict(
            _("%(agent)s has a role in %(organizations)s. Give the role to another agent first.")
            % {"agent": agent.name, "organizations": listed(names)}
        )


def _role(chart: Chart, role: RolePlan, agent: Agent) -> Role:
    values = role.model_dump() | {
        "agent": agent,
        "reports_to": role.reports_to or "",
        "title": role.title or agent.name,
    }
    return Role(chart=chart, **values)


def _fault(roles: list[RolePlan], agents: Mapping[str, Agent]) -> str:
    slugs = Counter(role.slug for role in roles)
    if doubles := [slug for slug, count in slugs.items() if count > 1]:
        return _("Two roles have the same slug: %s.") % listed(doubles)
    if unknown := sorted({role.agent for role in roles} - agents.keys()):
        return _("There is no agent named %s.") % listed(unknown)
    named = {slug for role in roles for slug in (role.reports_to, *role.may_delegate_to) if slug}
    if unknown := sorted(named - slugs.keys()):
        return _("There is no role named %s.") % listed(unknown)
    try:
        TopologicalSorter({role.slug: [role.reports_to or ""] for role in roles}).prepare()
    except CycleError as cycle:
        return _("These roles report to each other in a circle: %s.") % listed(cycle.args[1][1:])
    if len(tops := [role.slug for role in roles if not role.reports_to]) > 1:
        return _("Only the final decider reports to nobody, but these all do: %s.") % listed(tops)
    return ""
