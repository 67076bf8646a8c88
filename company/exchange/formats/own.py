"""OPC's own YAML, as `exporting` writes it."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from company.exchange.bundle import AgentDraft, Bundle, SkillDraft, about
from company.organizations import OrganizationPlan, RolePlan
from opc_site.engine.modes import parse

KIND = "opc"
VERSION = 1
# An export leaves out what is blank, so a missing one of these means the default.
BLANKS = {"model": "", "fallback_model": "", "reasoning_effort": ""}


def recognises(document: dict[str, Any]) -> bool:
    match document:
        case {"agents": [{"slug": _, "instructions": _}, *_]} | {"organizations": [{"roles": _}, *_]}:
            return True
    return document.get("kind") == KIND


def read(bundle: Bundle, document: dict[str, Any]) -> None:
    if document.get("version") not in (None, str(VERSION), f"{VERSION}.0"):
        raise ValidationError(_("This OPC reads version %d of the format. Upgrade it.") % VERSION)
    _note_unknown(bundle, document, {"kind", "version", "agents", "organizations", "skills"})
    names = {}
    for entry in _entries(document, "skills"):
        with about(entry.get("name", "skills")):
            _note_unknown(bundle, entry, SkillDraft.model_fields)
            skill = parse(SkillDraft, entry)
            names[skill.name] = bundle.add_skill(skill)
    slugs = {}
    for entry in _entries(document, "agents"):
        with about(entry.get("slug", "agents")):
            _note_unknown(bundle, entry, AgentDraft.model_fields)
            agent = parse(AgentDraft, BLANKS | entry)
            agent.skills = [names.get(name, name) for name in agent.skills]
            slugs[agent.slug] = bundle.add_agent(agent)
    for entry in _entries(document, "organizations"):
        with about(entry.get("slug", "organizations")):
            _note_unknown(bundle, entry, OrganizationPlan.model_fields)
            for role in _entries(entry, "roles"):
                _note_unknown(bundle, role, RolePlan.model_fields)
            plan: OrganizationPlan = parse(OrganizationPlan, entry)
            for planned in plan.roles:
                planned.agent = slugs.get(planned.agent, planned.agent)
            bundle.add_organization(plan)


def _entries(document: dict[str, Any], key: str) -> list[dict[str, Any]]:
    entries = document.get(key) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValidationError(_("“%s” must be a list, with a dash before each entry.") % key)
    return [{field: value for field, value in entry.items() if value is not None} for entry in entries]


def _note_unknown(bundle: Bundle, entry: dict[str, Any], known: Any) -> None:
    for field in entry:
        if field not in known:
            bundle.spend(field)
            bundle.notes.add(_("OPC does not know these fields, and left them out"), field)
