"""The recruiter's result call, and the sound chart that is made of whatever it says."""

from collections.abc import Mapping
from typing import Annotated, Any

from company.editor.reorganizing import Plan, free_slug
from company.organizations import RolePlan
from opc_site.agents.models import Agent
from opc_site.engine.calls import EngineCall, Part, Shape, about, at_most

ROLES_DRAFTED = 30


class Hire(Part):
    agent: str
    title: Annotated[str, about(60)] = ""
    responsibility: Annotated[str, about(300)] = ""
    reports_to: Annotated[str, about(100)] = ""


class ProposeOrganization(EngineCall):
    tool = "propose_organization"
    purpose = "Propose the roles. reports_to is the manager's agent; left out, it is the first role's."
    shapes = (Shape("reason name roles roles.agent roles.title roles.responsibility roles.reports_to?"),)
    tiny_shapes = (Shape("roles roles.agent"),)

    reason: Annotated[str, about(300)] = ""
    name: Annotated[str, about(60)] = ""
    roles: Annotated[list[Hire], at_most(6)]


def plan_from(draft: ProposeOrganization, *, agents: Mapping[str, Agent], title: str) -> Plan:
    """Leaves out unknown and repeated agents. A role with no clear manager gets the final decider."""
    hires: dict[str, Hire] = {}
    for hire in draft.roles:
        if hire.agent in agents and len(hires) < ROLES_DRAFTED:
            hires.setdefault(hire.agent, hire)
    roles: dict[str, dict[str, Any]] = {}
    for slug, hire in hires.items():
        name = (hire.title.strip() or agents[slug].name)[:200]
        role_slug = free_slug(name, [role["slug"] for role in roles.values()], slug)
        role = {"slug": role_slug, "agent": slug, "title": name, "responsibility": hire.responsibility[:2000]}
        roles[slug] = RolePlan.model_validate(role).model_dump()
    # Models name a manager by its agent or by its title.
    named = {
        role[field].casefold(): slug for field in ("title", "slug", "agent") for slug, role in roles.items()
    }
    wanted = {slug: named.get(hire.reports_to.casefold()) for slug, hire in hires.items()}
    placed = [next((slug for slug in hires if not wanted[slug]), next(iter(hires)))]
    for manager in placed:
        placed.extend(slug for slug in hires if wanted[slug] == manager and slug not in placed)
        if manager == placed[-1] and (strays := [slug for slug in hires if slug not in placed]):
            stray = next((slug for slug in strays if not wanted[slug]), strays[0])
            wanted[stray] = placed[0]
            placed.append(stray)
    for slug in placed[1:]:
        roles[slug]["reports_to"] = roles[str(wanted[slug])]["slug"]
    return {"name": (draft.name.strip() or title)[:200], "roles": [roles[slug] for slug in placed]}
