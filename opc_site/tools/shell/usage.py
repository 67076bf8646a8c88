"""Limits on a sandbox as a whole. The kernel's own count each process alone, and exempt root."""

from pathlib import Path

from opc_site import limits


def exceeded(first_process: int) -> str:
    """The limit that the sandbox of that process is past, or the empty string."""
    table = Path(f"/proc/{first_process}/root/proc")
    try:
        # Until bubblewrap has set the sandbox up, this is still the machine's own table.
        if table.stat().st_dev == Path("/proc").stat().st_dev:
            return ""
        processes = [entry for entry in table.iterdir() if entry.name.isdigit()]
    except OSError:
        return ""
    if len(processes) > limits.SHELL_PROCESSES:
        return f"it ran more than {limits.SHELL_PROCESSES} processes"
    if sum(map(_memory, processes)) > limits.SHELL_MEMORY_BYTES:
        return f"it used more than {limits.SHELL_MEMORY_BYTES // limits.MB} MB of memory"
    return ""


def _memory(process: Path) -> int:
    try:
        lines = (process / "status").read_bytes().split(b"\n")
    except OSError:
        return 0
    return 1024 * sum(int(line.split()[1]) for line in lines if line.startswith((b"RssAnon:", b"RssShmem:")))
