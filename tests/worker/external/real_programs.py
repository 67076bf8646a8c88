"""Claude Code, Codex and OpenCode at pinned versions, installed once into the user's cache."""

import platform
import shutil
import subprocess
import sys

from tests.support.mcp_servers import installed
from tests.support.needs import need

CLAUDE_VERSION = "0.117.1"
CODEX_VERSION = "2.14.1"
OPENCODE_VERSION = "1.19.5"
NPM_INSTALL = ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund"]


def node():
    """Node 22 or later: the machine's own, or conda-forge's."""
    if own := shutil.which("node"):
        version = subprocess.run([own, "--version"], capture_output=True, text=True).stdout
        if int(version[1:].partition(".")[0]) >= 22:
            return own
    create = ["micromamba", "create", "-y", "-q", "-p", "./env", "-c", "conda-forge", "nodejs=24"]
    return str(installed("node-24", create) / "env/bin/node")


def adapter(name, version):
    folder = installed(f"{name}-{version}", [*NPM_INSTALL, f"@agentclientprotocol/{name}@{version}"])
    return [node(), str(folder / "node_modules/.bin" / name)]


def opencode():
    """The platform's own package has the whole program, so it needs neither Node nor an install script."""
    machine = {"x86_64": "x64", "aarch64": "arm64", "arm64": "arm64"}.get(platform.machine())
    need(machine, f"OpenCode has no build for {platform.machine()}.")
    package = f"opencode-{sys.platform}-{machine}"
    folder = installed(f"{package}-{OPENCODE_VERSION}", [*NPM_INSTALL, f"{package}@{OPENCODE_VERSION}"])
    return [str(folder / "node_modules" / package / "bin/opencode"), "acp"]


COMMANDS = {
    "claude-code": lambda: adapter("claude-agent-acp", CLAUDE_VERSION),
    "codex": lambda: adapter("codex-acp", CODEX_VERSION),
    "opencode": opencode,
}
