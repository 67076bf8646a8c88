"""One agent in a Markdown file: agency-agents, and Claude Code's subagents."""

import re
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from company.exchange.bundle import Bundle
from company.exchange.formats.fields import Fields, add_foreign_agent, slug_from
from company.exchange.formats.skills import Shelf

# These have a name in their front matter too.
OTHER_FILES = {"readme", "company", "team", "project", "task", "skill"}
OTHER_FOLDERS = re.compile(r"(^|/)(ISSUE_TEMPLATE|\.claude/(commands|output-styles|rules))/")
EXAMPLES = re.compile(r"(Examples?:[\s-]*)?<example>")


def is_agent(path: PurePosixPath, fields: Fields, *, named: bool) -> bool:
    """A file that was handed in by itself needs less to show than one found in a folder."""
    if named:
        return "name" in fields or "description" in fields
    if path.stem.lower() == "readme" or (path.stem.isupper() and path.stem.lower() in OTHER_FILES):
        return False
    if OTHER_FOLDERS.search(str(path)) or "about" in fields or "layout" in fields:
        return False
    return "name" in fields or ("description" in fields and path.parent.name == "agents")


def read(bundle: Bundle, path: PurePosixPath, fields: Fields, body: str, shelf: Shelf) -> None:
    stem = path.parent.name if path.stem.lower() in ("agent", "agents") else path.stem
    name = fields.line("name") or stem or path.stem
    # Claude Code writes a description's line breaks as a backslash and an n.
    whole = (fields.text("description") or fields.text("title")).replace("\\n", "\n")
    description = EXAMPLES.split(whole, maxsplit=1)[0].strip() or whole
    slug = add_foreign_agent(
        bundle,
        slug=slug_from(fields.line("slug") or name, stem),
        name=name,
        description=description,
        instructions=body,
        fields=fields,
        skills=shelf.named_by(path, fields),
    )
    if description != whole.strip():
        bundle.notes.add(_("The examples in descriptions were left out"), slug)
    if fields.get("reportsTo"):
        bundle.notes.add(_("Reporting lines were left out, since no COMPANY.md came with them"), slug)
