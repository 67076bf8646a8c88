"""CrewAI's agents.yaml: for each key, a role, a goal and a backstory."""

import re
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from company.exchange.bundle import Bundle, about
from company.exchange.formats.fields import Fields, add_foreign_agent, short, slug_from

PLACEHOLDER = re.compile(r"\{[A-Za-z_][\w-]*+\}")


def recognises(document: dict[str, Any]) -> bool:
    return any(_is_agent(Fields(entry)) for entry in _entries(document).values())


def read(bundle: Bundle, document: dict[str, Any]) -> None:
    for key, value in _entries(document).items():
        if not _is_agent(entry := Fields(value)):
            bundle.notes.add(_("These entries were left out, since an agent needs a role and a goal"), key)
            continue
        with about(key):
            role, goal, backstory = (_text(entry, field) for field in ("role", "goal", "backstory"))
            if not (role := " ".join(role.split())):
                raise ValidationError(_("Its role is empty."))
            parts = [f"Your role: {role}", goal and f"Your goal: {goal}", backstory]
            if PLACEHOLDER.search(" ".join(parts)):
                parts.append("A word in {braces} above stands for what your task says about it.")
                bundle.notes.add(
                    _("Placeholders such as {topic} were kept, for the agent to fill in from its task"),
                    slug_from(key, role),
                )
            add_foreign_agent(
                bundle,
                slug=slug_from(key, role),
                name=role,
                description=short(goal),
                instructions="\n\n".join(filter(None, parts)),
                fields=entry,
            )


def _entries(document: dict[str, Any]) -> dict[str, Any]:
    """Some projects keep their agents under one key, beside their tasks."""
    nested = document.get("agents")
    return nested if isinstance(nested, dict) and not _is_agent(Fields(nested)) else document


def _is_agent(entry: Fields) -> bool:
    return "role" in entry and ("goal" in entry or "backstory" in entry)


def _text(entry: Fields, field: str) -> str:
    value = entry.get(field)
    # What YAML makes of an unquoted {topic}.
    if isinstance(value, dict) and list(value.values()) == [None]:
        return "{" + next(iter(value)) + "}"
    return entry.text(field)
