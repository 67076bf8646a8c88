import pytest


@pytest.fixture
def own_home(settings, tmp_path, monkeypatch):
    """A data folder on which nothing runs. The threads of earlier tests may still be connected."""
    monkeypatch.setattr("opc_site.operations.solitude.on_postgresql", lambda: False)
    settings.OPC_HOME = tmp_path
