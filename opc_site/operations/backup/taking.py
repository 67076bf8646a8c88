"""Takes a backup, whether or not OPC is running."""

import gzip
import io
import os
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django.conf import settings
from django.utils import timezone

from opc_site.errors import Conflict
from opc_site.home import sync_folder
from opc_site.operations.backup import rows, schema
from opc_site.operations.backup.contents import DESCRIPTION, FOLDERS, TABLES, Contents, TableContents
from opc_site.operations.backup.packing import Packer
from opc_site.operations.tables import columns_of

# A file's times come from a coarser clock, which may be another machine's.
CLOCK_SLACK_SECONDS = 2


@dataclass(frozen=True)
class Backup:
    path: Path
    contents: Contents
    files: int
    left_out: list[str]


def take_backup(*, path: Path, with_key: bool = True) -> Backup:
    """The rows come first. Versions are only ever added, so the files taken next have all that they name."""
    if path.is_dir():
        path /= f"opc-{timezone.now():%Y%m%dT%H%M%SZ}.tar.gz"
    if path.exists():
        raise Conflict(f"{path} exists, and a backup never overwrites. Give another name, or a folder.")
    if any(path.resolve().is_relative_to((settings.OPC_HOME / name).resolve()) for name in FOLDERS):
        raise Conflict(f"{path} is inside what is backed up. Give a place outside the data folder.")
    with (
        tempfile.TemporaryFile(dir=path.parent) as spool,
        tempfile.TemporaryDirectory(dir=path.parent, prefix=".opc-unfinished-") as folder,
        Path(folder, "draft").open("wb") as draft,
    ):
        contents, sizes = _read_database(spool, with_key)
        with (
            gzip.GzipFile(filename="", mode="wb", fileobj=draft, compresslevel=3) as packed,
            tarfile.open(fileobj=packed, mode="w") as archive,
        ):
            description = contents.model_dump_json(indent=1).encode()
            _add(archive, contents, DESCRIPTION, io.BytesIO(description), len(description))
            spool.seek(0)
            for name, size in sizes.items():
                _add(archive, contents, f"{TABLES}{name}.jsonl", spool, size)
            packer = Packer(archive, since=contents.taken_at.timestamp() - CLOCK_SLACK_SECONDS)
            for name in FOLDERS:
                packer.add(settings.OPC_HOME / name, name)
        draft.flush()
        os.fchmod(draft.fileno(), 0o600)
        os.fsync(draft.fileno())
        Path(draft.name).rename(path)
    sync_folder(path.parent)
    return Backup(path, contents, packer.files, packer.left_out)


def _read_database(spool: IO[bytes], with_key: bool) -> tuple[Contents, dict[str, int]]:
    """Uncompressed and to a spool, so that the database holds its snapshot no longer than it must."""
    if not (migrations := schema.applied_migrations()):
        raise Conflict("This database is empty. Check OPC_HOME and DATABASE_URL.")
    tables = schema.tables_at(migrations)
    keys = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS] if with_key else []
    contents, sizes = Contents(taken_at=timezone.now(), migrations=migrations, tables={}, keys=keys), {}
    with rows.one_moment():
        for name, table in tables.items():
            start, count = spool.tell(), rows.dump(table, spool)
            contents.tables[name] = TableContents(columns=list(columns_of(table)), rows=count)
            sizes[name] = spool.tell() - start
    return contents, sizes


def _add(archive: tarfile.TarFile, contents: Contents, name: str, source: IO[bytes], size: int) -> None:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode, entry.mtime = size, 0o600, int(contents.taken_at.timestamp())
    archive.addfile(entry, source)
