import sys
from argparse import ArgumentParser
from typing import Any

from opc_site.cli.command import OpcCommand
from opc_site.cli.diagnosis import examine
from opc_site.cli.terminal import show


class Command(OpcCommand):
    help = "Checks the database, the workers, the model and the sandbox. Exits 1 if it finds a problem."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--team", default="", metavar="SLUG", help="whose model to try (default: the first)"
        )

    def handle(self, *, team: str, **options: Any) -> None:
        levels = set()
        for level, subject, text in examine(team):
            show(f"{level:<8} {subject:<9} {text}")
            levels.add(level)
        sys.exit(int("problem" in levels))
