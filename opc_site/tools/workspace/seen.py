"""Which version of a file each thread has read, so that none overwrites what it has not seen.

Notes are files, so they hold across processes and restarts. They are not synced: one that is lost
only makes an agent read again.
"""

import hashlib
import io
import os
from pathlib import Path

from opc_site import limits
from opc_site.tools.workspace.paths import signature
from opc_site.tools.workspace.store import Store

WHOLE = 0
NOTE_BYTES = 128


def version_of(file: io.FileIO) -> str:
    """The content's hash, for any file that a tool could have written. Others are not read for it."""
    status = os.fstat(file.fileno())
    if status.st_size > limits.EDIT_BYTES:
        return signature(status)
    return hashlib.sha256(os.pread(file.fileno(), status.st_size, 0)).hexdigest()


class Seen:
    """One thread's note on one path: a version, and the first line of it that is still unread."""

    def __init__(self, store: Store, thread_id: str, path: str) -> None:
        name = hashlib.sha256(f"{thread_id}\0{path}".encode()).hexdigest()
        self._note = f"{store.history}/seen/{name}"

    def unread_from(self, version: str) -> int:
        """The first line of `version` that the thread has not read, or WHOLE."""
        try:
            note = os.open(self._note, os.O_RDONLY)
        except FileNotFoundError:
            return 1
        try:
            fields = os.read(note, NOTE_BYTES).decode().split()
        finally:
            os.close(note)
        return int(fields[1]) if fields[:1] == [version] else 1

    def read(self, version: str, first: int = 1, following: int = WHOLE) -> None:
        """Notes that the thread was shown the lines from `first`, up to `following` or to the end."""
        unread = self.unread_from(version)
        if unread == WHOLE or first > unread or WHOLE < following <= unread:
            return
        try:
            note = os.open(self._note, os.O_WRONLY | os.O_CREAT, 0o600)
        except FileNotFoundError:
            Path(self._note).parent.mkdir(parents=True, exist_ok=True)
            note = os.open(self._note, os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            # Notes have one length and are written in place, so there is no moment when one is empty.
            os.write(note, f"{version} {following}".ljust(NOTE_BYTES).encode())
        finally:
            os.close(note)
