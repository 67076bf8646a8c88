import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder


@pytest.fixture
def own_home(settings, tmp_path, monkeypatch):
    """A data folder on which nothing runs. The threads of earlier tests may still be connected."""
    monkeypatch.setattr("opc_site.operations.solitude.on_postgresql", lambda: False)
    settings.OPC_HOME = tmp_path


@pytest.fixture
def versioned(transactional_db, settings):
    """The tests' tables are made from the models. This records their migrations, as a first start does."""
    settings.MIGRATION_MODULES = {}
    recorder = MigrationRecorder(connection)
    for app, name in MigrationLoader(None).disk_migrations:
        recorder.record_applied(app, name)
    yield
    with connection.schema_editor() as editor:
        editor.delete_model(recorder.Migration)
