from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from opc_site.cli.command import OpcCommand
from opc_site.cli.database import prepare_database
from opc_site.cli.terminal import show, tell
from opc_site.teams.models import User
from opc_site.teams.passwords import reset_link_path


class Command(OpcCommand):
    help = "Prints a one-time link with which a user chooses a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def handle(self, *, name: str, **options: Any) -> None:
        prepare_database()
        if not (user := User.objects.filter(username__iexact=name).first()):
            raise CommandError(f"There is no user named {name}. The admin lists them.")
        show(settings.OPC_URL + reset_link_path(user=user))
        if not settings.OPC_URL:
            tell("OPC_URL is not set, so put the address at which you open OPC before this path.")
