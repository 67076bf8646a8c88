import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from company.exchange.importing import Existing, Outcome, import_bundle
from company.exchange.previews import summary
from company.exchange.reading import read_source
from company.exchange.sources import Source
from opc_site.cli.command import OpcCommand
from opc_site.cli.database import prepare_database
from opc_site.cli.teams import only_team
from opc_site.cli.terminal import show, tell


class Command(OpcCommand):
    help = "Imports agents and organizations from a file, a folder or a zip."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--team", default="", metavar="SLUG", help="Needed if there are several.")
        parser.add_argument(
            "--existing",
            choices=Existing.values,
            default=Existing.KEEP,
            help="Where the team has something else under a slug: keep it (the default), replace it, or "
            "import a numbered copy.",
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="Say what would happen, and write nothing."
        )
        parser.add_argument("--json", action="store_true", dest="as_json", help="Print the result as JSON.")

    def handle(
        self, *, paths: list[Path], team: str, existing: str, dry_run: bool, as_json: bool, **options: Any
    ) -> None:
        source = Source()
        for path in paths:
            source.add_path(path)
        bundle = read_source(source)
        prepare_database()
        report = import_bundle(team=only_team(team), bundle=bundle, existing=existing, dry_run=dry_run)
        if as_json:
            show(json.dumps(report.as_json()))
            return
        for entry in report.entries():
            show(f"{entry.outcome.value:<10} {entry.slug}")
        for warning in report.notes.warnings():
            tell(warning)
        if any(entry.outcome == Outcome.KEPT for entry in report.entries()):
            tell("To take the imported ones, add --existing replace or --existing copy.")
        if not dry_run and any(entry.outcome == Outcome.NEW for entry in report.agents.values()):
            tell("New agents have no tools. Choose them under Agents, Give tools.")
        show(f"{summary(report)} Nothing was written." if dry_run else summary(report))
