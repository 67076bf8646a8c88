"""The one way that the server itself puts a file into a workspace."""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from opc_site.tools.tool import FileChange, Outcome
from opc_site.tools.workspace import hashes, manifest, paths
from opc_site.tools.workspace.store import Store


@contextmanager
def existing(store: Store, path: str) -> Iterator[io.FileIO | None]:
    """The file at `path`, or None if there is none yet. Refuses anything else that is there."""
    try:
        file = paths.open_file(store.root, path)
    except paths.Missing:
        yield None
    else:
        with file:
            yield file


def install(store: Store, path: str, digest: str, current: io.FileIO | None, text: str) -> Outcome:
    """Replaces `current` with the kept version `digest`, whole or not at all. Needs the store's lock."""
    before = hashes.keep_file(store, current) if current else ""
    if current and before == digest:
        status = os.fstat(current.fileno())
    else:
        # The old content must be safe on disk before it leaves the workspace.
        store.sync()
        status = _replace(store, path, digest, current)
    following = manifest.advance(store, {path: hashes.entry_of(digest, status)})
    hashes.remember(store, status, digest)
    changes = () if before == digest else (FileChange(path, before, digest, status.st_size),)
    return Outcome(text, changes=changes, manifest=following)


def _replace(store: Store, path: str, digest: str, current: io.FileIO | None) -> os.stat_result:
    parent, _, name = path.rpartition("/")
    # A copy and not a link, which would let a command change the version by changing the file.
    with store.scratch() as draft, draft.open("wb") as copy, store.open_version(digest) as version:
        shutil.copyfileobj(version, copy)
        copy.flush()
        if current:
            os.fchmod(copy.fileno(), os.fstat(current.fileno()).st_mode & 0o777)
        os.fsync(copy.fileno())
        try:
            with paths.open_folder(store.root, parent, create=True) as folder:
                os.replace(draft, name, dst_dir_fd=folder)
                os.fsync(folder)
        except OSError as error:
            raise paths.refusal(path, error) from None
        return os.fstat(copy.fileno())
