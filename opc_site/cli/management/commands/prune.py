from argparse import ArgumentParser
from functools import partial
from typing import Any

from opc_site.cli.command import OpcCommand
from opc_site.cli.database import prepare_database
from opc_site.cli.serving import between
from opc_site.cli.terminal import show
from opc_site.operations.retention import prune_events


class Command(OpcCommand):
    help = "Deletes the events of idle sessions, which can then no longer be forked or replayed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--days", type=partial(between, 1, 36_500), required=True, metavar="N", help="idle for this long"
        )
        parser.add_argument("--dry-run", action="store_true", help="only count")

    def handle(self, *, days: int, dry_run: bool, **options: Any) -> None:
        prepare_database()
        pruned = prune_events(days=days, dry_run=dry_run)
        show(f"{'Would delete' if dry_run else 'Deleted'} {pruned.events:,} events. Runs: {pruned.runs:,}.")
