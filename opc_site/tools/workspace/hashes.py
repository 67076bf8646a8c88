"""Remembers the hash that goes with a file's size and times, so that only changed files are read."""

import hashlib
import io
import os
import stat
from itertools import islice

from opc_site import limits
from opc_site.tools.workspace.manifest import Entry
from opc_site.tools.workspace.paths import signature
from opc_site.tools.workspace.store import Store, chunks_of

LOG = "hashes"


def entry_of(digest: str, status: os.stat_result) -> Entry:
    return Entry(digest, status.st_size, bool(status.st_mode & stat.S_IXUSR))


def keep_file(store: Store, file: io.FileIO) -> str:
    """Keeps the file's content as a version. One past the upload limit gets a name, but no copy."""
    status = os.fstat(file.fileno())
    if status.st_size > limits.UPLOAD_BYTES:
        return hashlib.sha256(signature(status).encode()).hexdigest()
    file.seek(0)
    # A running command may still be making the file longer.
    return store.keep(islice(chunks_of(file), status.st_size // limits.MB + 1))


def remembered(store: Store) -> dict[str, str]:
    """Hashes by signature."""
    try:
        with store.path(LOG).open() as log:
            # A crash can leave half a line.
            return {line[65:-1]: line[:64] for line in log if line[64:65] == " " and line.endswith("\n")}
    except FileNotFoundError:
        return {}


def remember(store: Store, status: os.stat_result, digest: str) -> None:
    with store.path(LOG).open("a") as log:
        log.write(f"{digest} {signature(status)}\n")


def remember_only(store: Store, hashes: dict[str, str]) -> None:
    store.put(LOG, "".join(f"{digest} {key}\n" for key, digest in hashes.items()).encode())
