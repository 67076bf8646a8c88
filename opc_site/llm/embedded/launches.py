"""Finds or starts a model's server. The kernel drops a dead process's locks, so nothing here goes stale.

Each model has a folder with three locked files:
- `users`: every OPC process that uses the model shares its lock. The server ends when it gets it alone.
- `state`: new for each launch, and locked by that server for as long as it lives.
- `gate`: held for a moment by whoever decides whether to launch.
"""

import atexit
import fcntl
import hashlib
import os
import socket
import subprocess
import sys
import threading
import time
from io import FileIO
from pathlib import Path

from django.conf import settings

from opc_site.llm.embedded import catalog
from opc_site.llm.embedded.state import State, read_state
from opc_site.llm.messages import ModelError

STOP_SECONDS = 5

_memberships: dict[Path, FileIO] = {}
_joining = threading.Lock()


class Launch:
    """One life of one server."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "server.log"
        self.file = _open(folder / "state")

    def __del__(self) -> None:
        if hasattr(self, "file"):
            self.file.close()

    def locked(self) -> bool:
        return not _lock(self.file, fcntl.LOCK_SH)

    def running(self) -> bool:
        """Whether it lives, and will go on living for this process."""
        return self.folder in _memberships and self.locked()

    def state(self) -> State:
        return read_state(self.file.fileno())


def join(name: str) -> tuple[Launch, bool] | None:
    """Returns the model's launch and whether this call started it, or None if it must be asked again."""
    if catalog.is_path(name):
        name = str(Path(name).expanduser().absolute())
    # Machines may share a home folder, but not a loopback address.
    key = hashlib.sha256(os.fsencode(f"{socket.gethostname()}\n{name}")).hexdigest()[:16]
    folder = _servers_folder() / key
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _joining, _open(folder / "gate") as gate:
            if not (_lock(gate, fcntl.LOCK_EX) and _become_user(folder)):
                return None
            launch = Launch(folder)
            if launch.locked():
                return launch, False
            return _start(folder, name), True
    except OSError as error:
        raise ModelError(
            f"The embedded model cannot start in {folder}: {error.strerror}. "
            "Make that folder writable and free some space, or set XDG_CACHE_HOME to another place.",
            retryable=False,
        ) from error


def stop_unused() -> None:
    """Gives up this process's use of every model, and waits for the servers that nobody else uses to end."""
    with _joining:
        while _memberships:
            _memberships.popitem()[1].close()
    deadline = time.monotonic() + STOP_SECONDS
    for state in _servers_folder().glob("*/state"):
        launch = Launch(state.parent)
        while launch.locked() and not _in_use(state.parent) and time.monotonic() < deadline:
            time.sleep(0.01)


def _servers_folder() -> Path:
    return catalog.cache_folder() / "servers"


def _become_user(folder: Path) -> bool:
    if folder not in _memberships:
        users = _open(folder / "users")
        if not _lock(users, fcntl.LOCK_SH):
            users.close()
            return False
        _memberships[folder] = users
        atexit.unregister(stop_unused)
        atexit.register(stop_unused)
    return True


def _in_use(folder: Path) -> bool:
    with _open(folder / "users") as users:
        # A lock that cannot even be shared is held by the server, on its way out.
        return not _lock(users, fcntl.LOCK_EX) and _lock(users, fcntl.LOCK_SH)


def _start(folder: Path, name: str) -> Launch:
    # Those who watch the last launch keep its file, and so can still read how it ended.
    (folder / "state").unlink()
    launch = Launch(folder)
    if launch.log.exists():
        launch.log.replace(folder / "previous.log")
    with _open(folder / "state") as state, _open(launch.log) as log:
        # The child inherits the lock, so there is no moment at which it looks dead.
        fcntl.flock(state, fcntl.LOCK_EX)
        arguments = [folder, state.fileno(), name, settings.OPC_LOCAL_WINDOW, settings.OPC_LOCAL_SLOTS]
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "opc_site.llm.embedded.server", *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            # Threads that spin while they wait are far slower whenever anything else needs a core.
            env={"OMP_WAIT_POLICY": "passive", **os.environ},
            pass_fds=[state.fileno()],
            # Ctrl-C in this terminal must not take the model from other OPC processes.
            start_new_session=True,
        )
    threading.Thread(target=process.wait, daemon=True).start()
    return launch


def _open(path: Path) -> FileIO:
    return FileIO(path, "a+", opener=lambda file, flags: os.open(file, flags, 0o600))


def _lock(file: FileIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
