"""The agents that every team starts with: one Markdown file each, named for its slug."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from opc_site.agents.models import Agent
from opc_site.teams.models import Team


@cache
def read_presets() -> list[dict[str, Any]]:
    presets = []
    for file in sorted(Path(__file__).parent.glob("*.md")):
        _before, front_matter, body = file.read_text(encoding="utf-8").split("---\n", 2)
        presets.append({**yaml.safe_load(front_matter), "slug": file.stem, "instructions": body.strip()})
    return presets


def install_presets(team: Team) -> None:
    """Adds the presets that the team lacks, and leaves alone those that it has."""
    agents = [Agent(team=team, **preset) for preset in read_presets()]
    Agent.objects.bulk_create(agents, ignore_conflicts=True)


def on_team_created(team: Team, **kwargs: Any) -> None:
    install_presets(team)
