"""Agents and organizations as YAML that imports again. Providers, keys and servers are never part of it."""

import re
from collections.abc import Collection
from typing import Any

import yaml
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from company.delegation import listed
from company.exchange.bundle import AgentDraft, SkillDraft
from company.exchange.formats import own
from company.organizations import organizations_of, plan_of
from opc_site.agents.models import NATIVE, Agent
from opc_site.agents.services import agents_of
from opc_site.teams.models import Team

CONTENT_TYPE = "application/yaml"


class _Dumper(yaml.SafeDumper):
    """The C dumper is faster, but puts any text with an emoji in it on one escaped line."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # YAML takes these for line breaks, and only escapes keep them.
        style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def export_yaml(*, team: Team, agents: Collection[str] = (), organizations: Collection[str] = ()) -> str:
    """Those named, or else all. An organization brings its agents, and an agent its skills."""
    staff = agents_of(team).order_by("slug").prefetch_related("skills")
    skills = team.skills.order_by("name")
    charts = organizations_of(team).order_by("slug").prefetch_related("chart__roles__agent")
    if agents or organizations:
        charts = charts.filter(slug__in=organizations)
        staff = staff.filter(
            slug__in={*agents, *(role.agent.slug for held in charts for role in held.chart.roles.all())}
        )
        skills = skills.filter(agents__in=staff).distinct()
    if unknown := sorted(set(agents) - {agent.slug for agent in staff}):
        raise ValidationError(_("There is no agent named %s.") % listed(unknown))
    if unknown := sorted(set(organizations) - {held.slug for held in charts}):
        raise ValidationError(_("There is no organization named %s.") % listed(unknown))
    document = {
        "kind": own.KIND,
        "version": own.VERSION,
        "organizations": [
            _filled(plan | {"roles": [_filled(role) for role in plan["roles"]]})
            for plan in map(plan_of, charts)
        ],
        "agents": [_agent(agent) for agent in staff],
        "skills": [_filled(skill) for skill in skills.values(*SkillDraft.model_fields)],
    }
    return yaml.dump(_filled(document), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


def _agent(agent: Agent) -> dict[str, Any]:
    values = {name: getattr(agent, name) for name in AgentDraft.model_fields}
    values["skills"] = sorted(skill.name for skill in agent.skills.all())
    return _filled(values | {"runner": "" if agent.runner == NATIVE else agent.runner})


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, "", [])}
