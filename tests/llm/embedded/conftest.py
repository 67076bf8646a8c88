import os
import subprocess
import sys

import pytest

from opc_site.llm.embedded import embedded_installed, stop_unused
from tests.llm.embedded.hub import Hub
from tests.llm.embedded.using import SMALLEST, USER, opened
from tests.support.needs import need


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    """The real 135M model, freshly converted."""
    need(embedded_installed(), "The `local` extra is not installed")
    from django.test import override_settings
    from huggingface_hub import constants, snapshot_download

    try:
        snapshot_download(SMALLEST, allow_patterns=["*.json", "model.safetensors"], etag_timeout=10)
    except OSError as error:
        need(False, f"{SMALLEST} cannot be downloaded: {error}")
    cache = tmp_path_factory.mktemp("converted")
    with (
        pytest.MonkeyPatch.context() as patch,
        override_settings(OPC_MODEL=f"local:{SMALLEST}", OPC_LOCAL_WINDOW=256),
    ):
        patch.setenv("HF_HUB_CACHE", constants.HF_HUB_CACHE)
        patch.setenv("XDG_CACHE_HOME", str(cache))
        opened(SMALLEST)
        stop_unused()
    return next(cache.rglob("*.gguf"))


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch, settings):
    """Gives each test empty caches, and a hub of its own."""
    need(embedded_installed(), "The `local` extra is not installed")
    hub = Hub()
    for name in ("HF_TOKEN", "HF_HUB_CACHE", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "huggingface"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    settings.OPC_LOCAL_WINDOW = 512
    yield hub
    stop_unused()
    hub.close()


@pytest.fixture
def allow(settings):
    def allow(name):
        settings.OPC_LOCAL_MODELS = [*settings.OPC_LOCAL_MODELS, str(name)]
        return str(name)

    return allow


@pytest.fixture
def other_process():
    """Starts an OPC process that prints the model's address or its error, and ends with its input."""
    processes = []

    def start(name, prelude="", **options):
        environment = {
            **os.environ,
            "DJANGO_SETTINGS_MODULE": "opc_site.settings",
            "OPC_LOCAL_MODELS": f"some/other, {name}",
            "OPC_LOCAL_WINDOW": "512",
        }
        command = [sys.executable, "-c", prelude + USER, str(name)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, env=environment, **pipes, **options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()
