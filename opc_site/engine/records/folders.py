"""A workspace's flat list of files, as folders to browse and as search results."""

from collections.abc import Iterable
from dataclasses import dataclass

from opc_site.tools.workspace.workspace import File


@dataclass
class Entry:
    name: str
    path: str
    size: int = 0
    # How many files a folder holds, at any depth. A file has none.
    files: int = 0


def in_folder(files: Iterable[File], folder: str) -> list[Entry]:
    """Its folders, and then its files."""
    prefix = f"{folder}/" if folder else ""
    entries: dict[str, Entry] = {}
    for file in files:
        if file.path.startswith(prefix):
            name, deeper, _rest = file.path.removeprefix(prefix).partition("/")
            entry = entries.setdefault(name, Entry(name, prefix + name))
            entry.size += file.size
            entry.files += bool(deeper)
    return sorted(entries.values(), key=lambda entry: (not entry.files, entry.name.casefold()))


def matching(files: Iterable[File], query: str) -> list[Entry]:
    words = query.casefold().split()
    return [
        Entry(file.path, file.path, file.size)
        for file in files
        if all(word in file.path.casefold() for word in words)
    ]


def trail(folder: str) -> list[Entry]:
    """The folders that lead to `folder`, and then itself."""
    names = folder.split("/") if folder else []
    return [Entry(name, "/".join(names[:depth])) for depth, name in enumerate(names, 1)]
