from typing import Any

from django.core.management.commands import migrate

from opc_site.cli.command import refusals
from opc_site.cli.database import migration_lock


class Command(migrate.Command):
    help = "Creates or upgrades the database's tables. Several of these may start at once."

    def execute(self, *args: Any, **options: Any) -> Any:
        with refusals(), migration_lock():
            return super().execute(*args, **options)
