"""The organizations that every team starts with: one YAML file each, named for its slug."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from company.organizations import save_organization
from opc_site.teams.models import Team


@cache
def read_presets() -> list[dict[str, Any]]:
    files = sorted(Path(__file__).parent.glob("*.yaml"))
    return [{**yaml.safe_load(file.read_text(encoding="utf-8")), "slug": file.stem} for file in files]


def install_organizations(*, team: Team, **_signal: Any) -> None:
    for plan in read_presets():
        save_organization(team=team, plan=plan)
