"""A zip of a workspace, made while it is sent."""

import io
import time
import zipfile
from collections.abc import Iterator
from typing import Any

from opc_site.tools.workspace import paths
from opc_site.tools.workspace.store import chunks_of

# The dates that a zip can hold, with a day to spare for time zones.
EARLIEST, LATEST = 315_619_200, 4_354_646_400


class Outbox(io.RawIOBase):
    """A stream that cannot seek, so zipfile writes each byte once and in order."""

    def __init__(self) -> None:
        self.waiting: list[bytes] = []

    def write(self, data: Any) -> int:
        self.waiting.append(bytes(data))
        return len(data)

    def take(self) -> Iterator[bytes]:
        data, self.waiting = b"".join(self.waiting), []
        if data:
            yield data


def zip_chunks(root: str) -> Iterator[bytes]:
    outbox = Outbox()
    with zipfile.ZipFile(outbox, "w") as archive:
        for path, status in paths.walk(root):
            try:
                file = paths.open_file(root, path)
            except paths.BadPath:
                continue
            modified = time.localtime(min(max(status.st_mtime, EARLIEST), LATEST))
            # Windows would take a backslash in a name for a folder, and "..\" for a way out.
            member = zipfile.ZipInfo(path.replace("\\", "_"), modified[:6])
            member.compress_type = zipfile.ZIP_DEFLATED
            member.external_attr = (status.st_mode & 0o100777) << 16
            member.file_size = status.st_size
            with file, archive.open(member, "w") as target:
                for chunk in chunks_of(file):
                    target.write(chunk)
                    yield from outbox.take()
    yield from outbox.take()
