"""What a sandboxed command can see, as arguments to bubblewrap."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

from django.conf import settings

from opc_site import limits
from opc_site.tools.workspace.paths import MOUNT

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# Of /etc, only what programs need in order to start: the rest holds the machine's secrets.
CONFIGURATION = (
    *("alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime", "fonts", "mime.types"),
    *("passwd", "group", "nsswitch.conf", "hosts", "resolv.conf", "protocols", "services"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "pki/ca-trust", "pki/tls/certs"),
)
PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
# Git refuses to commit without one.
GIT_IDENTITY = {
    "GIT_AUTHOR_NAME": "OPC agent",
    "GIT_COMMITTER_NAME": "OPC agent",
    "EMAIL": "agent@opc.invalid",
}


def environment(*, home: str) -> dict[str, str]:
    """All that a command is given. Bubblewrap gets no more, since commands can look at their parents."""
    path = ":".join([*(f"{folder}/bin" for folder in settings.OPC_SHELL_FOLDERS), PATH])
    return {"PATH": path, "HOME": home, "LANG": "C.UTF-8", "TERM": "dumb", **GIT_IDENTITY}


def sandbox_command(*, workspace: Path | None, network: bool) -> list[str]:
    """The start of a command line. Its first program is process 1, with which all others end."""
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--unshare-user", "--disable-userns"]
    command += ["--cap-drop", "ALL", "--die-with-parent", "--new-session", "--as-pid-1"]
    command += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    if network:
        command.append("--share-net")
    for folder in ("/tmp", "/dev/shm"):
        command += ["--size", str(limits.SHELL_TMP_BYTES), "--tmpfs", folder]
    shown = [*SYSTEM, *(f"/etc/{name}" for name in CONFIGURATION), *settings.OPC_SHELL_FOLDERS]
    for path in shown:
        command += ["--ro-bind-try", path, path]
    for path in _data_within(shown):
        command += ["--tmpfs", path, "--remount-ro", path]
    if workspace:
        command += ["--bind", str(workspace), MOUNT, "--chdir", MOUNT]
    # Both are held in memory, with no limit on their size.
    return [*command, "--remount-ro", "/dev", "--remount-ro", "/"]


def _data_within(shown: list[str]) -> list[str]:
    """Where the server's data would appear under the folders that are shown."""
    home = Path(settings.OPC_HOME).resolve()
    workspaces = (home / "workspaces").resolve()
    private = [home] if workspaces.is_relative_to(home) else [home, workspaces]
    sources = {path: Path(path).resolve() for path in shown}
    return [
        str(path / folder.relative_to(source))
        for path, source in sources.items()
        for folder in private
        if folder.is_relative_to(source) and folder.exists()
    ]


def sandbox_problem() -> str:
    """Why commands cannot be sandboxed here and how to mend that, or the empty string."""
    program = shutil.which("bwrap")
    if program is None:
        return "bubblewrap is not installed. It needs Linux; on Debian or Ubuntu, `apt install bubblewrap`."
    return _try_sandbox(program)


@cache
def _try_sandbox(program: str) -> str:
    command = [*sandbox_command(workspace=None, network=False), "bash", "-c", ""]
    done = subprocess.run(
        command, env=environment(home="/tmp"), stdin=subprocess.DEVNULL, capture_output=True
    )
    if done.returncode == 0:
        return ""
    return (
        f"{program} cannot start a sandbox ({done.stderr.decode(errors='replace').strip()[:300]}). "
        "It needs version 0.8 or later, bash, and permission to create user namespaces. Then restart OPC."
    )
