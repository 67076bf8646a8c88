"""Hides OPC's data and processes, and its user's logins, from a program, and limits where it can write."""

import os
import shutil
from pathlib import Path

from django.conf import settings

from opc_site.tools.shell import sandbox_problem

# It gets an empty one. Codex's own sandbox cannot start unless it can write there.
TEMPORARY = Path("/tmp")
# Folders of a user's home in which installed programs lie beside other programs' logins.
MIXED = (".local", ".local/share", ".config", ".cache")
NOBODY = 65534


def enclosed(command: list[str], *, home: Path, workspace: Path, may_write: bool) -> list[str]:
    if sandbox_problem():
        return command
    words = [shutil.which("bwrap") or "bwrap", "--unshare-user", "--unshare-pid", "--cap-drop", "ALL"]
    # Root without its capabilities could not start a sandbox inside this one.
    words += ["--uid", str(os.getuid() or NOBODY)]
    words += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    words += _emptied(TEMPORARY, command)
    # A service's user may have no home, or have the root as its home.
    if (users := Path.home().resolve()).is_dir() and users != users.parent:
        words += _emptied(users, command)
    words += ["--tmpfs", str(settings.OPC_HOME.resolve())]
    words += ["--bind", *[str(home.resolve())] * 2]
    words += ["--bind" if may_write else "--ro-bind", *[str(workspace.resolve())] * 2]
    return [*words, "--", *command]


def _emptied(folder: Path, command: list[str]) -> list[str]:
    """Leaves in the folder only the parts that hold the program, or something on PATH."""
    named = [path for path in map(Path, (*command, *os.get_exec_path())) if path.is_absolute()]
    needed = {
        *map(os.path.realpath, named),
        *(os.path.realpath(path.parent) + f"/{path.name}" for path in named),
    }
    split = {folder, *(folder / name for name in MIXED)}
    kept = {part for path in map(Path, needed) for part in (path, *path.parents) if part.parent in split}
    words = ["--tmpfs", str(folder)]
    for part in sorted(kept - split):
        words += ["--ro-bind-try", str(part), str(part)]
    return words
