"""The data folder, and the key that is generated in it."""

import os
import secrets
import tempfile
from collections.abc import Sequence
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
            draft.write(new_key())
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()


def new_key() -> str:
    return secrets.token_urlsafe(50)


def old_keys(home: Path) -> list[str]:
    """There are some only after a change of key, or a restore, was cut short."""
    path = home / "secret.old"
    return path.read_text().splitlines() if path.exists() else []


def store_keys(home: Path, keys: Sequence[str]) -> None:
    """The first becomes the secret key, once the others are safe."""
    store_old_keys(home, keys[1:])
    _replace(home / "secret.key", keys[0])


def store_old_keys(home: Path, keys: Sequence[str]) -> None:
    if keys:
        _replace(home / "secret.old", "\n".join(keys))
    else:
        (home / "secret.old").unlink(missing_ok=True)


def _replace(path: Path, text: str) -> None:
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
