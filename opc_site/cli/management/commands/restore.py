from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from opc_site.cli.command import OpcCommand
from opc_site.cli.database import describe_database, prepare_database
from opc_site.cli.terminal import show, tell
from opc_site.operations.backup.restoring import restore_backup


class Command(OpcCommand):
    help = "Restores a backup into an empty data folder and database: SQLite or PostgreSQL, from either."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, metavar="FILE")
        parser.add_argument(
            "--database-only", action="store_true", help="keep the workspaces that are in the data folder"
        )
        parser.add_argument(
            "--stopped", action="store_true", help="stop every unfinished run, for a person to resume"
        )

    def handle(self, *, path: Path, database_only: bool, stopped: bool, **options: Any) -> None:
        migrate = partial(prepare_database, upgrade=True)
        try:
            done = restore_backup(path=path, migrate=migrate, with_files=not database_only, stopped=stopped)
        except OSError as error:
            raise CommandError(
                f"The restore failed at {error.filename or path}: {error.strerror}."
            ) from error
        show(
            f"Restored {done.contents.rows:,} rows and {done.files:,} files, as of "
            f"{done.contents.taken_at:%Y-%m-%d %H:%M:%S} UTC, to {describe_database()}."
        )
        if done.live_runs:
            fate = "wait in the Inbox to be resumed" if stopped else "go on when OPC starts"
            show(f"Unfinished runs: {done.live_runs:,}. They {fate}.")
        if unreadable := done.rekeyed.unreadable.total():
            tell(
                f"Stored secrets that this key does not open: {unreadable:,}. Set OPC_OLD_SECRET_KEY to the "
                "key that the backup was made under and run `opc rotatekey`, or enter them again."
            )
