import os
import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.core.management import CommandError
from django.db import transaction

from opc_site.cli.command import OpcCommand
from opc_site.cli.database import prepare_database
from opc_site.cli.terminal import show
from opc_site.teams.models import Role, Team, User
from opc_site.teams.services import add_member, change_user, create_team, create_user


class Command(OpcCommand):
    help = "Adds a user to a team, creating either if new. A new password is OPC_PASSWORD, or is asked for."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--team", required=True, metavar="SLUG")
        parser.add_argument("--role", choices=Role.values, default=Role.OWNER.value, help="default: owner")
        parser.add_argument("--operator", action="store_true", help="may use the admin and register programs")

    def handle(self, *, name: str, team: str, role: str, operator: bool, **options: Any) -> None:
        prepare_database()
        user = User.objects.filter(username=name).first()
        password = "" if user else os.environ.get("OPC_PASSWORD") or _ask_for_password()
        with transaction.atomic():
            if user is None:
                user = create_user(username=name, password=password, operator=operator)
            elif not user.is_active:
                raise CommandError(f"{user} is deactivated. Activate the account in the admin first.")
            elif operator:
                change_user(user=user, active=True, operator=True)
            joined = Team.objects.filter(slug=team).first() or create_team(slug=team)
            add_member(team=joined, user=user, role=role)
        show(f"Added {user} to the team {joined.slug} as {role}{', and as an operator' * operator}.")
        if not password:
            show("The account already existed, and keeps its password.")


def _ask_for_password() -> str:
    if not sys.stdin.isatty():
        raise CommandError("There is no terminal on which to ask for a password. Set it in OPC_PASSWORD.")
    try:
        password, again = getpass("Password: "), getpass("Password again: ")
    except EOFError:
        raise CommandError("No password was given, so nobody was added.") from None
    if password != again:
        raise CommandError("The two passwords differ, so nobody was added. Try again.")
    return password
