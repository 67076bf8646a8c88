"""An OpenOPC organization: one YAML file of roles, each with its prompts."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from company.exchange.bundle import Bundle, about
from company.exchange.formats.charts import Role, add_foreign_organization
from company.exchange.formats.fields import Fields, add_foreign_agent, short, slug_from

KIND = "opc_org_architecture"
# What its top role reports to: the person who gives the goal.
OWNER = "owner"
FILE_NAME = re.compile(r"\S{1,260}\.(md|markdown|txt)")
RESPONSIBILITY_CHARACTERS = 10_000
NOT_CARRIED = ("employees", "escalation_rules", "runtime_policies", "talent_templates", "teams")

Beside = Callable[[str], str]


def recognises(document: Fields) -> bool:
    roles = document.get("roles")
    first = Fields(roles[0] if isinstance(roles, list) and roles else None)
    return document.get("kind") == KIND or ("id" in first and "responsibility" in first)


def read(bundle: Bundle, path: PurePosixPath, document: Fields, beside: Beside) -> None:
    """`beside` gives the text of another file of the import, which a role's prompt may name."""
    company = Fields(document.get("company"))
    name = document.line("organization_name") or company.line("name") or document.line("name")
    slug = slug_from(document.line("organization_id") or document.line("id") or name or path.stem, path.stem)
    entries = document.get("roles")
    if not entries or not isinstance(entries, list):
        raise ValidationError(_("It has no list of roles."))
    roles = []
    for number, entry in enumerate(map(Fields, entries), 1):
        with about(_("role %d") % number):
            roles.append(_role(bundle, slug, entry, beside))
    slugs = {role["slug"] for role in roles}
    for role in roles:
        if role["reports_to"] == OWNER and (OWNER not in slugs or role["slug"] == OWNER):
            role["reports_to"] = ""
    add_foreign_organization(
        bundle,
        slug=slug,
        name=name,
        description=document.text("description") or company.text("topology"),
        roles=roles,
        decider=slug_from(company.line("final_decider_role_id")),
    )
    for section in NOT_CARRIED:
        if document.get(section):
            bundle.notes.add(_("These sections were left out"), f"{slug}/{section}")


def _role(bundle: Bundle, organization: str, entry: Fields, beside: Beside) -> Role:
    if not entry.line("id"):
        raise ValidationError(_("It has no id."))
    slug, title = slug_from(entry.line("id")), entry.line("name") or entry.line("id")
    responsibility = entry.text("responsibility")
    refs = entry.get("prompt_refs") or []
    prompts = [_prompt(bundle, ref, beside) for ref in (refs if isinstance(refs, list) else [refs])]
    agent = add_foreign_agent(
        bundle,
        slug=slug_from(f"{organization}-{slug}"),
        name=title,
        description=short(responsibility),
        instructions="\n\n".join(filter(None, prompts)) or responsibility,
        fields=entry,
        skills=entry.names("skill_refs"),
    )
    # There, an empty list means every tool.
    bundle.notes.add(_("An import grants no tools. Use Give tools, on Agents, for these"), agent)
    downstream = Fields(entry.get("runtime_policy")).names("allowed_downstream_roles")
    return {
        "slug": slug,
        "agent": agent,
        "title": title,
        "responsibility": responsibility[:RESPONSIBILITY_CHARACTERS],
        "reports_to": slug_from(entry.line("reports_to") or OWNER),
        "may_delegate_to": [slug_from(other) for other in (*entry.names("can_spawn"), *downstream)],
    }


def _prompt(bundle: Bundle, ref: object, beside: Beside) -> str:
    """A prompt is its own text, or the path of a file below OpenOPC's home folder."""
    match ref:
        case None:
            return ""
        case dict() if len(ref) == 1 and all(isinstance(rest, str) for rest in ref.values()):
            # What YAML makes of an unquoted "Workflow: plan, then write".
            return ": ".join(*ref.items())
        case str() if not FILE_NAME.fullmatch(ref.strip()):
            return ref.strip()
        case str():
            if text := beside(ref.strip()):
                bundle.spend(text)
                return text.strip()
            bundle.notes.add(_("These prompt files did not come with the import"), ref.strip())
            return ""
    raise ValidationError(_("Each of its prompt_refs must be text."))
