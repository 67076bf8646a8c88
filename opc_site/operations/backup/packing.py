"""Puts folders into an archive while agents' commands may be changing them. No link is ever followed."""

import errno
import os
import stat
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
# It was removed, or replaced by something else, since its folder was listed.
CHANGED = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EINVAL, errno.ENXIO)
DEPTH, PATH_BYTES = 200, 3000
# Marks what changed after the database was read.
LATE = "OPC.late"


class Packer:
    def __init__(self, archive: tarfile.TarFile, *, since: float) -> None:
        self.archive, self.since = archive, since
        self.files = 0
        self.left_out: list[str] = []
        self.shared: dict[tuple[int, int, str], str] = {}

    def add(self, folder: Path, name: str) -> None:
        if folder.is_dir():
            self._add_folder(os.open(folder, os.O_RDONLY), name)

    def _add_folder(self, folder: int, name: str) -> None:
        """In order of name, so a history's `head` is taken before the versions that it needs are listed."""
        try:
            for child in sorted(os.listdir(folder)):
                for inner in self._add_entry(folder, child, f"{name}/{child}"):
                    self._add_folder(inner, f"{name}/{child}")
            # Last, so that a removal during the copy still makes it late.
            self._write(self._entry(name, os.fstat(folder), tarfile.DIRTYPE))
        finally:
            os.close(folder)

    def _add_entry(self, folder: int, child: str, name: str) -> Iterator[int]:
        """Gives a descriptor if it is a folder. Pipes and sockets hold nothing, and are passed over."""
        if name.count("/") > DEPTH or len(os.fsencode(name)) > PATH_BYTES:
            self.left_out.append(name)
            return
        try:
            status = os.stat(child, dir_fd=folder, follow_symlinks=False)
            if stat.S_ISDIR(status.st_mode):
                yield os.open(child, FOLDER, dir_fd=folder)
            elif stat.S_ISLNK(status.st_mode):
                self._write(self._entry(name, status, tarfile.SYMTYPE, os.readlink(child, dir_fd=folder)))
            elif stat.S_ISREG(status.st_mode):
                self._add_file(os.open(child, FILE, dir_fd=folder), name)
        except PermissionError:
            self.left_out.append(name)
        except OSError as error:
            if error.errno not in CHANGED:
                raise

    def _add_file(self, descriptor: int, name: str) -> None:
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return
            self.files += 1
            # Forks share their versions. The name is in the key, since a freed inode is used again.
            key = status.st_dev, status.st_ino, name.rpartition("/")[2]
            is_shared = status.st_nlink > 1 and name.startswith("workspaces/.history/")
            if is_shared and (first := self.shared.setdefault(key, name)) != name:
                self._write(self._entry(name, status, tarfile.LNKTYPE, first))
            else:
                entry = self._entry(name, status, tarfile.REGTYPE)
                entry.size = status.st_size
                self._write(entry, cast(IO[bytes], Padded(descriptor)))
                if LATE not in entry.pax_headers and os.fstat(descriptor).st_ctime >= self.since:
                    # It changed while it was read. This second entry only says so.
                    self._write(self._entry(name, os.fstat(descriptor), tarfile.LNKTYPE, name))
        finally:
            os.close(descriptor)

    def _entry(self, name: str, status: os.stat_result, kind: bytes, link: str = "") -> tarfile.TarInfo:
        entry = tarfile.TarInfo(name)
        entry.type, entry.linkname = kind, link
        entry.mode, entry.mtime = status.st_mode & 0o777, int(status.st_mtime)
        if status.st_ctime >= self.since:
            entry.pax_headers = {LATE: "1"}
        return entry

    def _write(self, entry: tarfile.TarInfo, content: IO[bytes] | None = None) -> None:
        self.archive.addfile(entry, content)
        forget_entries(self.archive)


class Padded:
    """A file that cannot come up short of the size that its entry has announced."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    def read(self, size: int) -> bytes:
        return os.read(self.descriptor, size).ljust(size, b"\0")


def forget_entries(archive: tarfile.TarFile) -> None:
    """It would otherwise keep every entry in memory."""
    vars(archive)["members"].clear()
