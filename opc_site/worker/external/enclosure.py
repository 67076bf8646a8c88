"""Hides OPC's data and processes from a program, and lets it write only in its own folders."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from django.conf import settings

from opc_site.tools.shell import sandbox_problem

# It gets an empty one. Codex's own sandbox cannot start unless it can write there.
TEMPORARY = Path("/tmp")
NOBODY = 65534


def enclosed(command: list[str], *, writable: Sequence[Path]) -> list[str]:
    if sandbox_problem():
        return command
    words = [shutil.which("bwrap") or "bwrap", "--unshare-user", "--unshare-pid", "--cap-drop", "ALL"]
    # Root without its capabilities could not start a sandbox inside this one.
    words += ["--uid", str(os.getuid() or NOBODY)]
    words += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", str(TEMPORARY)]
    # The program itself may be kept there.
    for folder in {part for word in command for part in Path(word).parents if part.parent == TEMPORARY}:
        words += ["--ro-bind-try", str(folder), str(folder)]
    words += ["--tmpfs", str(settings.OPC_HOME.resolve())]
    for folder in writable:
        words += ["--bind", str(folder.resolve()), str(folder.resolve())]
    return [*words, "--", *command]
