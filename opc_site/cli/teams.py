"""Finds the team that a command is for."""

from django.core.management import CommandError

from opc_site.cli.database import migration_lock
from opc_site.teams.models import Team
from opc_site.teams.services import create_team

TEAMS_LISTED = 20


def find_team(slug: str) -> Team:
    if team := Team.objects.filter(slug=slug).first():
        return team
    if not Team.objects.exists():
        raise CommandError(f"There is no team yet. Create one with `opc adduser NAME --team {slug}`.")
    raise CommandError(f"There is no team {slug}. Give --team one of: {_slugs()}.")


def only_team(slug: str = "") -> Team:
    """The team with this slug, or else the only one. If there is none at all, it is created."""
    # Commands that start together on a new database must not each create a team.
    with migration_lock():
        teams = list(Team.objects.all()[:2]) or [create_team(name="" if slug else "My team", slug=slug)]
    if slug:
        return find_team(slug)
    if len(teams) > 1:
        raise CommandError(f"There are several teams. Give --team one of: {_slugs()}.")
    return teams[0]


def _slugs() -> str:
    return ", ".join(Team.objects.order_by("slug").values_list("slug", flat=True)[:TEAMS_LISTED])
