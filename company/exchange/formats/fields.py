"""Other tools' fields, fitted to OPC's."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.text import Truncator, slugify
from django.utils.translation import gettext as _

from company.exchange.bundle import AgentDraft, Bundle
from opc_site.text import storable

NAME_CHARACTERS = 200
DESCRIPTION_CHARACTERS = 500
SLUG_CHARACTERS = 100


class Fields:
    """A mapping whose keys match however they are spelt: `reportsTo`, `reports_to` or `Reports-To`."""

    def __init__(self, values: Any) -> None:
        pairs = values.items() if isinstance(values, dict) else ()
        self.values = {_key(key): value for key, value in pairs}

    def __contains__(self, key: str) -> bool:
        return _key(key) in self.values

    def get(self, key: str) -> Any:
        return self.values.get(_key(key))

    def text(self, key: str) -> str:
        value = self.get(key) or ""
        if isinstance(value, list) and all(isinstance(line, str) for line in value):
            value = "\n".join(value)
        if not isinstance(value, str):
            raise ValidationError(_("“%s” must be text. Put it in quotation marks.") % key)
        return storable(value).strip()

    def line(self, key: str) -> str:
        return " ".join(self.text(key).split())

    def names(self, key: str) -> list[str]:
        """From a list, the keys of a mapping, or text with commas."""
        value = self.get(key) or []
        names = value.split(",") if isinstance(value, str) else value
        return [name.strip() for name in names if isinstance(name, str) and name.strip()]


def slug_from(*names: str) -> str:
    """From the first name that Latin letters can spell. The same names always give the same slug."""
    for name in names:
        if re.fullmatch(r"[-a-z0-9_]+", name):
            return _fitted(name)
        letters = [letter for letter in unicodedata.normalize("NFKD", name[:1000]) if letter.isalpha()]
        spelt = name.replace("++", "pp").replace("#", "-sharp-").replace("/", "-")
        if 10 * sum(map(str.isascii, letters)) >= 8 * len(letters) and (slug := slugify(spelt)):
            return _fitted(slug)
    return f"{slugify(names[0])[:50] or 'imported'}-{_digest(names[0])}"


def short(text: str, characters: int = DESCRIPTION_CHARACTERS) -> str:
    return Truncator(" ".join(text.split())).chars(characters)


def add_foreign_agent(
    bundle: Bundle,
    *,
    slug: str,
    name: str,
    description: str,
    instructions: str,
    fields: Fields,
    skills: Sequence[str] = (),
) -> str:
    """Gives its slug. Of `fields`, it reads those that several formats share."""
    agent = AgentDraft(
        slug=slug,
        name=short(name, NAME_CHARACTERS),
        description=short(description),
        instructions=instructions or description or name,
        tools=fields.names("tools"),
        skills=list(skills),
    )
    slug = bundle.add_agent(agent)
    if len(" ".join(description.split())) > DESCRIPTION_CHARACTERS:
        bundle.notes.add(_("Descriptions were cut to %d characters") % DESCRIPTION_CHARACTERS, slug)
    if not instructions:
        bundle.notes.add(_("These have no instructions, so their descriptions stand in"), slug)
    if (fields.get("model") or fields.get("llm") or "inherit") != "inherit":
        bundle.notes.add(_("Models were left out, so these use the team's default"), slug)
    if fields.get("hooks") or fields.get("mcpServers") or fields.get("preferred_external_agent"):
        bundle.notes.add(_("Hooks, MCP servers and external programs were left out"), slug)
    return slug


def _key(key: str) -> str:
    return re.sub(r"[-_\s]", "", key).lower()


def _fitted(slug: str) -> str:
    return slug if len(slug) <= SLUG_CHARACTERS else f"{slug[: SLUG_CHARACTERS - 9]}-{_digest(slug)}"


def _digest(text: str) -> str:
    return hashlib.sha256(storable(text).encode()).hexdigest()[:8]
