"""Which version of the tables a database or a backup has, by its applied migrations."""

from collections.abc import Iterable

from django.apps import apps
from django.apps.registry import Apps
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from opc_site.errors import Conflict
from opc_site.operations.sso.configuration import UNUSED_APPS
from opc_site.operations.tables import Table, tables_of

Migration = tuple[str, str]


def applied_migrations() -> list[Migration]:
    return _ours(MigrationRecorder(connection).applied_migrations())


def tables_at(migrations: list[Migration]) -> dict[str, Table]:
    """So a backup can be taken before an upgrade's migrations, and restored by a later OPC."""
    loader = MigrationLoader(connection)
    known = _ours(loader.disk_migrations)
    if unknown := sorted(set(migrations) - set(known)):
        raise Conflict(
            f"These tables were made by a later OPC, which has the migration {'.'.join(unknown[0])}. "
            "Upgrade this OPC first."
        )
    registry: Apps = apps
    if migrations != known:
        registry = loader.graph.make_state([each for each in migrations if each in loader.graph.nodes]).apps
    tables = tables_of(registry)
    return {name: table for name, table in tables.items() if table._meta.app_label not in UNUSED_APPS}


def is_current(migrations: list[Migration]) -> bool:
    return migrations == _ours(MigrationLoader(connection).disk_migrations)


def create_tables(tables: Iterable[Table], migrations: list[Migration]) -> None:
    """As those migrations left them, in an empty database. Replaying them would take several seconds."""
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for table in tables:
            if not table._meta.auto_created:
                editor.create_model(table)
        for app, name in migrations:
            recorder.record_applied(app, name)


def _ours(migrations: Iterable[Migration]) -> list[Migration]:
    return sorted((app, name) for app, name in migrations if app not in UNUSED_APPS)
