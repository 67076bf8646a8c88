"""The data folder, and the key that is generated in it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path


def open_home() -> Path:
    home = Path(os.environ.get("OPC_HOME") or user_data_path("opc")).expanduser().absolute()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home).close()
    except OSError as error:
        raise ImproperlyConfigured(
            f"OPC cannot write to its data folder {home}: {error.strerror}. "
            "Make it writable, or set OPC_HOME to a folder that is."
        ) from error
    return home


def secret_key(home: Path) -> str:
    path = home / "secret.key"
    if not path.exists():
        # Linking a finished file means that processes starting together agree on one whole key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()
