"""The Markdown and YAML in a file, a folder or a zip. Nothing is unpacked to disk."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.errors import TooLarge

MARKDOWN = (".md", ".markdown")
YAML = (".yaml", ".yml")
IGNORED_FOLDERS = (".git", ".venv", "__MACOSX", "node_modules")
ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
ZIP_CHUNK_BYTES = 64 * 1024


class Source:
    """What was handed in, by path."""

    def __init__(self) -> None:
        self.files: dict[PurePosixPath, bytes] = {}
        # Files that were handed in by themselves. These are read whatever their names end with.
        self.named: set[PurePosixPath] = set()
        self.unopened: list[PurePosixPath] = []
        # The folders that hold files of other kinds.
        self.mixed: set[PurePosixPath] = set()
        self._seen = 0
        self._room = limits.IMPORT_TEXT_BYTES

    def add_path(self, path: Path) -> None:
        try:
            if path.is_dir():
                self._add_folder(path.resolve())
            else:
                with path.open("rb") as file:
                    # The folder's name is the slug of a file such as ceo/AGENTS.md.
                    name = str(path if path.parent.name else path.absolute().parent.name / path)
                    self.add_file(name, file if file.seekable() else io.BytesIO(file.read(self._room + 1)))
        except OSError as error:
            raise ValidationError(
                _("%(path)s cannot be read: %(cause)s.")
                % {"path": error.filename or path, "cause": error.strerror}
            ) from None

    def add_file(self, name: str, file: IO[bytes]) -> None:
        is_zip = file.read(4) in ZIP_MARKS or name.lower().endswith(".zip")
        if is_zip and file.seek(0, os.SEEK_END) > limits.UPLOAD_BYTES:
            raise TooLarge(_("A zip can be at most %d MB.") % (limits.UPLOAD_BYTES // limits.MB))
        file.seek(0)
        if is_zip:
            self._add_zip(name, file)
        else:
            self.named.add(self._keep(PurePosixPath(name), file))

    def add_joined(self, file: IO[bytes], parts: Iterable[tuple[str, int]]) -> None:
        """A folder as a browser sends it: its files end to end, with the path and size of each."""
        for name, size in parts:
            content = io.BytesIO(file.read(min(size, limits.IMPORT_TEXT_BYTES + 1)))
            self._add_member(name, partial(nullcontext, content))

    def _add_folder(self, root: Path) -> None:
        for folder, folders, names in os.walk(root, onerror=_raise):
            folders[:] = [name for name in folders if name not in IGNORED_FOLDERS]
            here = Path(folder).relative_to(root.parent)
            self._count(_path(str(here)))
            self.unopened += [_path(str(here / name)) for name in folders if Path(folder, name).is_symlink()]
            for name in names:
                path = Path(folder, name)
                if path.is_file() and path.resolve().is_relative_to(root):
                    self._add_member(str(here / name), partial(path.open, "rb"))
                else:
                    self.unopened.append(_path(str(here / name)))

    def _add_zip(self, name: str, file: IO[bytes]) -> None:
        try:
            with zipfile.ZipFile(_ShortReads(file)) as archive:
                for member in archive.infolist():
                    if not member.filename.endswith("/"):
                        self._add_member(member.filename, partial(_open_member, archive, member))
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError):
            raise ValidationError(_("%s is damaged, or is not a zip. Make it again.") % name) from None

    def _add_member(self, name: str, open_file: Callable[[], AbstractContextManager[Any]]) -> None:
        path = _path(name)
        if any(part in IGNORED_FOLDERS for part in path.parts[:-1]) or path.name.startswith("._"):
            return
        self._count(path)
        if path.suffix.lower() in (*MARKDOWN, *YAML):
            with open_file() as file:
                self._keep(path, file)
        elif path.suffix.lower() == ".zip":
            self.unopened.append(path)
        elif not path.name.upper().startswith((".", "LICENSE")):
            self.mixed.add(path.parent)

    def _count(self, path: PurePosixPath) -> None:
        self._seen += 1
        if self._seen > limits.IMPORT_FILES:
            raise too_many_files()
        if len(path.parts) > limits.IMPORT_FOLDER_DEPTH + 1:
            raise TooLarge(_("Folders can be nested at most %d deep.") % limits.IMPORT_FOLDER_DEPTH)

    def _keep(self, path: PurePosixPath, file: IO[bytes]) -> PurePosixPath:
        content = bytearray()
        while chunk := file.read(ZIP_CHUNK_BYTES):
            content += chunk
            if len(content) > self._room:
                raise too_much_text()
        self._room -= len(content)
        if self.files.setdefault(path, bytes(content)) != content:
            raise ValidationError(_("Two files are named %s. Import them one at a time.") % path)
        return path


def too_much_text() -> TooLarge:
    return TooLarge(
        _("An import can hold at most %d MB of Markdown and YAML. Import it in parts.")
        % (limits.IMPORT_TEXT_BYTES // limits.MB)
    )


def too_many_files() -> TooLarge:
    return TooLarge(
        _("A folder or zip can hold at most %s files. Import only the part with the agents.")
        % f"{limits.IMPORT_FILES:,}"
    )


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/").lstrip("/"))


def _raise(error: OSError) -> None:
    raise error


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise ValidationError(_("The zip has a password. Make one without."))
    # Python unpacks the other methods with no bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValidationError(_("The zip uses an unusual compression. Make it again with Deflate."))
    return archive.open(member)


class _ShortReads:
    """`ZipFile` reads the whole index in one call, and makes an object of each entry, before we can count."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file

    def read(self, size: int = -1) -> bytes:
        if size > limits.ZIP_INDEX_BYTES:
            raise too_many_files()
        return self.file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)
