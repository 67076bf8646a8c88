"""The SKILL.md folders of an import, which its agents name."""

from pathlib import PurePosixPath

from django.utils.text import slugify
from django.utils.translation import gettext as _

from company.exchange.bundle import Bundle, SkillDraft
from company.exchange.formats.fields import Fields
from opc_site.agents.skills import parse_skill


def is_skill(path: PurePosixPath) -> bool:
    return path.name in ("SKILL.md", "skill.md") and path.parent.name != "agents"


class Shelf:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        # The bundle's name for the skill in each folder, and the folders that each name could mean.
        self.names: dict[PurePosixPath, str] = {}
        self.folders: dict[str, list[PurePosixPath]] = {}

    def read(self, path: PurePosixPath, text: str, fields: Fields) -> None:
        skill = SkillDraft(**parse_skill(text, folder=path.parent.name))
        if not skill.instructions:
            self.bundle.notes.add(_("These skills are empty, and were left out"), skill.name)
            return
        self.names[path.parent] = name = self.bundle.add_skill(skill)
        for alias in {skill.name, _name(path.parent.name), _name(fields.line("slug"))} - {""}:
            self.folders.setdefault(alias, []).append(path.parent)
        sources = Fields(fields.get("metadata")).get("sources")
        if isinstance(sources, list) and any(Fields(entry).get("usage") == "referenced" for entry in sources):
            self.bundle.notes.add(
                _("These skills refer to a fuller text elsewhere, which was not fetched"), name
            )

    def named_by(self, path: PurePosixPath, fields: Fields) -> list[str]:
        """Of several with one name, the nearest. One that is not here may be the team's."""
        found = []
        for name in dict.fromkeys(map(_name, fields.names("skills"))):
            folders = self.folders.get(name, [])
            nearest = max(folders, key=lambda folder: len({*folder.parents} & {*path.parents}), default=None)
            found.append(name if nearest is None else self.names[nearest])
        return found


def _name(reference: str) -> str:
    """From a name, a plugin's `plugin:name`, or a path."""
    last = reference.removesuffix("/SKILL.md").rstrip("/").replace(":", "/").rpartition("/")[2]
    return slugify(last[:200], allow_unicode=True)
