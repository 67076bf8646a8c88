"""A Paperclip company: COMPANY.md, and an AGENTS.md in a folder for each agent."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from company.exchange.bundle import Bundle, about
from company.exchange.formats.charts import add_foreign_organization
from company.exchange.formats.fields import Fields, add_foreign_agent, short, slug_from
from company.exchange.formats.skills import Shelf

Page = tuple[Fields, str]


def is_company(path: PurePosixPath, fields: Fields) -> bool:
    if path.name == "COMPANY.md":
        return "name" in fields or "slug" in fields
    return path.name.lower() == "company.md" and str(fields.get("schema")).startswith("agentcompanies")


def is_staff(path: PurePosixPath, fields: Fields) -> bool:
    """A repository's own AGENTS.md, which speaks to coding tools, has no front matter."""
    return path.name.lower() == "agents.md" and ("name" in fields or path.parent.parent.name == "agents")


def read(
    bundle: Bundle, path: PurePosixPath, company: Page, staff: Mapping[PurePosixPath, Page], shelf: Shelf
) -> None:
    fields, body = company
    with about(path):
        if not staff:
            raise ValidationError(_("It has no agents with it. Import the company's whole folder."))
        name = fields.line("name")
        slug = slug_from(fields.line("slug") or name, path.parent.name)
    roles = []
    known_as: dict[str, str] = {}
    for file, (agent, instructions) in staff.items():
        with about(file):
            role = slug_from(agent.line("slug") or file.parent.name, agent.line("name"))
            agent_name = agent.line("name") or file.parent.name
            title = agent.line("title") or agent_name
            known_as |= {agent_name.casefold(): role, file.parent.name.casefold(): role}
            purpose = short(agent.text("description") or _opening(instructions))
            hired = add_foreign_agent(
                bundle,
                slug=slug_from(f"{slug}-{role}"),
                name=agent_name,
                description=agent.text("description") or (title if title != agent_name else purpose) or title,
                instructions=instructions,
                fields=agent,
                skills=shelf.named_by(file, agent),
            )
            roles.append(
                {
                    "slug": role,
                    "agent": hired,
                    "title": title,
                    "responsibility": purpose,
                    "reports_to": agent.line("reportsTo"),
                }
            )
    known_as |= {role["slug"]: role["slug"] for role in roles}
    for entry in roles:
        manager = entry["reports_to"].casefold().removesuffix("/agents.md")
        entry["reports_to"] = known_as.get(manager) or known_as.get(manager.rpartition("/")[2], manager)
    with about(path):
        add_foreign_organization(
            bundle, slug=slug, name=name, description=fields.text("description"), roles=roles, decider="ceo"
        )
    if body or fields.get("goals") or fields.get("includes"):
        bundle.notes.add(_("The text, goals and includes of COMPANY.md were left out"), slug)


def _opening(instructions: str) -> str:
    """The first paragraph that is not a heading, which by custom says what the agent is for."""
    return next((text for text in instructions.split("\n\n", 20) if not text.lstrip().startswith("#")), "")
