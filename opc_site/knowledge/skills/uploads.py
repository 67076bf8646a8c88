from pathlib import PurePath

from django.core.files.uploadedfile import UploadedFile

from opc_site.agents.models import Skill
from opc_site.agents.skills import parse_skill, save_skill
from opc_site.knowledge.uploads import read_upload
from opc_site.teams.models import Team


def save_skill_file(*, team: Team, file: UploadedFile) -> Skill:
    """A file that is not called SKILL.md lends its own name to a skill that has none."""
    upload = read_upload(file)
    stem = PurePath(upload.name).stem
    return save_skill(team=team, **parse_skill(upload.text, folder="" if stem.upper() == "SKILL" else stem))
