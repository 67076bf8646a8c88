import sys
from argparse import ArgumentParser
from typing import Any

from company.exchange.exporting import export_yaml
from opc_site.cli.command import OpcCommand
from opc_site.cli.database import prepare_database
from opc_site.cli.teams import find_team, only_team


class Command(OpcCommand):
    help = "Prints a team's agents and organizations as YAML that `opc import` reads."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--team", default="", metavar="SLUG", help="Needed if there are several.")
        parser.add_argument("--agent", action="append", default=[], metavar="SLUG", help="Only this agent.")
        parser.add_argument(
            "--org",
            action="append",
            default=[],
            metavar="SLUG",
            help="Only this organization, and its agents.",
        )

    def handle(self, *, team: str, agent: list[str], org: list[str], **options: Any) -> None:
        prepare_database()
        text = export_yaml(team=find_team(team) if team else only_team(), agents=agent, organizations=org)
        # UTF-8 whatever the terminal's encoding. YAML has escaped the control characters.
        sys.stdout.buffer.write(text.encode())
