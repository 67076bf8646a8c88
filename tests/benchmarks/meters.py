"""What processes have used."""

from contextlib import suppress

import psutil


def cpu_seconds(processes):
    """User and system time, with that of their children that have ended."""
    total = 0
    for process in processes:
        # One that has just ended is counted in its parent, which therefore comes last.
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def memory_megabytes(processes):
    """PSS, which counts a shared page once. Only Linux reports it."""
    return sum(process.memory_full_info().pss for process in processes) / 1e6 if psutil.LINUX else None
