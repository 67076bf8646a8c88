"""Real MCP servers: a small one of our own, and the reference ones, installed once into the user's cache."""

import fcntl
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from platformdirs import user_cache_path

from tests.support.needs import need

SAMPLE = [sys.executable, str(Path(__file__).with_name("mcp_sample.py"))]
FILESYSTEM_VERSION = "2026.8.31"
GIT_VERSION = "2026.10.19"


def installed(name, *commands):
    """The cache folder `name`, after `commands` have once succeeded in it."""
    folder = user_cache_path("opc-tests") / name
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            for command in commands:
                need(shutil.which(command[0]), f"Installing {name} needs {command[0]}.")
                done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=100)
                need(done.returncode == 0, f"{name} could not be installed: {done.stderr[-500:]}")
            (folder / "installed").touch()
    return folder


@pytest.fixture(scope="session")
def filesystem_server():
    """The command of the reference filesystem server. Append the folders that it may use."""
    need(shutil.which("node"), "The reference filesystem server needs Node.")
    package = f"@modelcontextprotocol/server-filesystem@{FILESYSTEM_VERSION}"
    install = ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund", package]
    folder = installed(f"mcp-filesystem-{FILESYSTEM_VERSION}", install)
    return [shutil.which("node"), str(folder / "node_modules/.bin/mcp-server-filesystem")]


@pytest.fixture(scope="session")
def git_server():
    """The command of the reference git server. Append `--repository PATH` to hold it to one repository."""
    need(shutil.which("git"), "The reference git server needs git.")
    package = f"mcp-server-git=={GIT_VERSION}"
    folder = installed(
        f"mcp-git-{GIT_VERSION}-{sys.implementation.cache_tag}",
        [
            "uv",
            "pip",
            "install",
            "--compile-bytecode",
            "--python",
            sys.executable,
            "--target",
            "lib",
            package,
        ],
    )
    start = f"import sys; sys.path.insert(0, {str(folder / 'lib')!r}); import mcp_server_git as s; s.main()"
    return [sys.executable, "-S", "-c", start]


@contextmanager
def sample_over_http(*arguments, port=0):
    """Serves the sample on a loopback port, and gives its URL."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        command = [*SAMPLE, "--http", str(listener.fileno()), *map(str, arguments)]
        process = subprocess.Popen(command, pass_fds=[listener.fileno()], env={})
    try:
        yield url
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def sample_url():
    """A running sample that tests share, so they must not crash it or make it grow."""
    with sample_over_http() as url:
        yield url
