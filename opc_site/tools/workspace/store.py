"""A session's two folders: its files, and the history of them that no tool or command can reach."""

import fcntl
import hashlib
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, BinaryIO

from django.conf import settings

from opc_site.home import sync_folder
from opc_site.limits import MB

SESSION_ID = re.compile(r"[\w-]+")
DIGEST = re.compile(r"[0-9a-f]{64}")


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, MB), b"")


@contextmanager
def file_lock(path: Path) -> Iterator[None]:
    """Excludes other threads and processes, and ends with its holder however that dies."""
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


class Store:
    def __init__(self, session_id: str) -> None:
        if not SESSION_ID.fullmatch(session_id):
            raise ValueError(f"{session_id!r} is not a session id.")
        # Strings, because building Path objects would be a good part of what a small read costs.
        self.root = f"{settings.OPC_HOME}/workspaces/{session_id}"
        self.history = f"{settings.OPC_HOME}/workspaces/.history/{session_id}"

    def path(self, *names: str) -> Path:
        return Path(self.history, *names)

    def create(self) -> None:
        root = Path(self.root)
        if root.is_dir() and self.path("scratch").is_dir():
            return
        for folder in (root, self.path("versions"), self.path("scratch")):
            folder.mkdir(parents=True, exist_ok=True)
        for folder in (self.path(), self.path().parent, root.parent, root.parent.parent):
            sync_folder(folder)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held for every change to the files or to their history."""
        self.create()
        with file_lock(self.path("lock")):
            yield

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A name to write to and then rename. What is not renamed is removed."""
        path = self.path("scratch", secrets.token_hex(12))
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def keep(self, chunks: Iterable[bytes]) -> str:
        """Stores content under its hash. Its name is durable after the next `sync`."""
        digest = hashlib.sha256()
        with self.scratch() as draft, draft.open("wb") as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
            version = self.path("versions", digest.hexdigest())
            if not version.exists():
                file.flush()
                os.fsync(file.fileno())
                draft.replace(version)
        return version.name

    def sync(self) -> None:
        sync_folder(self.path("versions"))

    def open_version(self, digest: str) -> BinaryIO:
        if not DIGEST.fullmatch(digest):
            raise FileNotFoundError(digest)
        return self.path("versions", digest).open("rb")

    def put(self, name: str, content: bytes) -> None:
        """Replaces one of the history's own files, whole or not at all."""
        with self.scratch() as draft, draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            draft.replace(self.path(name))
        sync_folder(self.path())
