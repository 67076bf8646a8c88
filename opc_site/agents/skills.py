"""Skills: the SKILL.md format, and every write to one."""

from collections.abc import Iterable
from typing import TypedDict

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.text import slugify
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.agents.front_matter import read_front_matter
from opc_site.agents.models import Agent, Skill
from opc_site.errors import TooLarge
from opc_site.teams.models import Team
from opc_site.text import storable

# Followed by an agent's id, the name under which its turns ask for the tool that loads its skills.
SKILLS_OF = "skills of "


class SkillFields(TypedDict):
    name: str
    description: str
    instructions: str


def skill_tools(agent: Agent) -> list[str]:
    return [SKILLS_OF + agent.id] if agent.has_skills else []


def parse_skill(text: str, *, folder: str = "") -> SkillFields:
    """What `save_skill` takes. A skill that does not name itself has the name of its folder."""
    fields, body = read_front_matter(text)
    name, description = fields.get("name") or folder, fields.get("description") or ""
    if not (isinstance(name, str) and isinstance(description, str)):
        raise ValidationError(_("A skill's name and description must be text."))
    if not (name := slugify(name, allow_unicode=True)):
        raise ValidationError(_("The skill has no name. Give one in its front matter, as `name: my-skill`."))
    return {"name": name, "description": description.strip(), "instructions": body or description}


def write_skill(skill: Skill) -> str:
    import yaml

    fields = {"name": skill.name, "description": skill.description}
    front = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=10_000)
    return f"---\n{front}---\n\n{skill.instructions}\n"


@transaction.atomic
def save_skill(
    *,
    team: Team,
    name: str,
    description: str = "",
    instructions: str,
    agents: Iterable[Agent] | None = None,
    replace: bool = True,
) -> Skill:
    """Creates the skill, or replaces the one of this name. Without `agents`, those that have it keep it."""
    if len(storable(instructions).encode()) > limits.SKILL_BYTES:
        raise TooLarge(_("A skill can be at most %d KB. Split it in two.") % (limits.SKILL_BYTES // 1000))
    name = storable(name).strip()
    text = {
        "description": storable(description).strip(),
        "instructions": storable(instructions).replace("\r\n", "\n").strip(),
    }
    Skill(name=name, **text).clean_fields(exclude=["team"])
    skill, created = Skill.objects.update_or_create(team=team, name=name, defaults=text)
    if not (created or replace):
        raise ValidationError({"name": _("Your team already has a skill with this name.")})
    if agents is not None:
        before, after = set(skill.agents.all()), set(agents)
        if any(agent.team_id != team.id for agent in after):
            raise ValidationError({"agents": _("Choose among this team's agents.")})
        skill.agents.set(after)
        _mark(before ^ after)
    return skill


@transaction.atomic
def set_skills(*, agent: Agent, skills: Iterable[Skill]) -> None:
    """The agent has these, and no others."""
    skills = list(skills)
    if any(skill.team_id != agent.team_id for skill in skills):
        raise ValidationError({"skills": _("Choose among this team's skills.")})
    agent.skills.set(skills)
    _mark([agent])


@transaction.atomic
def delete_skill(*, skill: Skill) -> None:
    holders = list(skill.agents.all())
    skill.delete()
    _mark(holders)


def _mark(agents: Iterable[Agent]) -> None:
    for agent in sorted(agents, key=lambda agent: agent.id):
        # Under the agent's lock, so that of two changes at once the later one sees both.
        stored = Agent.objects.select_for_update(no_key=True).get(id=agent.id)
        agent.has_skills = agent.skills.exists()
        if agent.has_skills != stored.has_skills:
            agent.save(update_fields=["has_skills"])
