"""Takes an archive's files out into the data folder."""

import os
import shutil
import tarfile
from collections import defaultdict
from pathlib import Path
from typing import IO

from django.conf import settings

from opc_site.errors import Conflict
from opc_site.operations.backup.contents import FOLDERS
from opc_site.operations.backup.packing import LATE


class Unpacker:
    def __init__(self) -> None:
        for name in FOLDERS:
            if _children(name):
                raise Conflict(
                    f"{settings.OPC_HOME / name} is not empty. Set OPC_HOME to a new folder, or give "
                    "--database-only to keep the files that are here."
                )
        self.files = 0
        # By session: the files that changed after the database was read.
        self.late: dict[str, set[str]] = defaultdict(set)
        self.links: list[tuple[Path, str]] = []
        self.modes: list[tuple[Path, int]] = []

    def take(self, entry: tarfile.TarInfo, content: IO[bytes] | None) -> None:
        target = _place(entry.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        if entry.isdir():
            target.mkdir(exist_ok=True)
            if "/" in entry.name:
                self.modes.append((target, entry.mode & 0o777 | 0o700))
        elif entry.issym():
            self.links.append((target, entry.linkname))
        elif entry.islnk() and entry.linkname != entry.name:
            target.hardlink_to(_place(entry.linkname))
            self.files += 1
        elif content:
            with target.open("xb") as file:
                shutil.copyfileobj(content, file)
            target.chmod(entry.mode & 0o777)
            os.utime(target, (entry.mtime, entry.mtime))
            self.files += 1
        folder, session_id, path = [*entry.name.split("/", 2), "", ""][:3]
        if LATE in entry.pax_headers and folder == "workspaces" and session_id not in ("", ".history"):
            self.late[session_id].update([path] if entry.isfile() or entry.islnk() else [])

    def finish(self) -> None:
        """Links come last, and their folders were made first, so nothing is written through one."""
        for folder, mode in self.modes:
            folder.chmod(mode)
        for target, pointed_at in self.links:
            target.symlink_to(pointed_at)

    def undo(self) -> None:
        for child in (child for name in FOLDERS for child in _children(name)):
            if child.is_dir() and not child.is_symlink():
                shutil.rmtree(child, ignore_errors=True)
            else:
                child.unlink()


def _children(name: str) -> list[Path]:
    """The folder itself may be a mount, or a link to one."""
    return [child for child in (settings.OPC_HOME / name).glob("*") if child.name != "lost+found"]


def _place(name: str) -> Path:
    parts = name.split("/")
    if parts[0] not in FOLDERS or not {"", ".", ".."}.isdisjoint(parts):
        raise tarfile.TarError(f"it names a file outside OPC's folders, {name}")
    return settings.OPC_HOME / name
