import pytest

from tests.integrations.receiver import Receiver


@pytest.fixture
def receiver(settings):
    """It is the one private address that the operator has allowed."""
    with Receiver() as running:
        settings.OPC_ALLOW_HOSTS = [running.host]
        yield running


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("opc_site.integrations.outbound.leases.FIRST_PAUSE_SECONDS", 0.01)
