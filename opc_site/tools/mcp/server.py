"""An MCP server as plain data, so that the client needs no database."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from opc_site.tools.tool import ToolError

WORKSPACE = "{workspace}"


class ServerError(ToolError):
    """The request was not carried out: the server could not be reached, or it refused."""


class ErrorAnswer(ServerError):
    """The server read the request and answered with an error of the protocol's, as many do for a crash."""


class SessionLost(ServerError):
    """The server turned the request away unread, because it no longer knows this connection."""


@dataclass(frozen=True)
class Server:
    """Equal servers share a connection, so any edit leads to a new one."""

    id: str
    slug: str
    url: str
    command: tuple[str, ...]
    # Headers for a URL, variables for a command.
    secrets: tuple[tuple[str, str], ...] = field(repr=False)
    startup_seconds: float
    call_seconds: float
    # It is one session's own copy of a `per_workspace` server.
    is_copy: bool = False

    @property
    def per_workspace(self) -> bool:
        return any(WORKSPACE in argument for argument in self.command[1:])

    def within(self, workspace: Path) -> "Server":
        arguments = (argument.replace(WORKSPACE, str(workspace)) for argument in self.command[1:])
        return replace(self, command=(*self.command[:1], *arguments), is_copy=True)

    @property
    def secret_values(self) -> list[str]:
        return [value for _name, value in self.secrets]


@dataclass(frozen=True)
class Listed:
    """A tool as its server describes it. The four hints have the protocol's defaults."""

    name: str
    description: str = ""
    parameters: dict[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})
    read_only: bool = False
    destructive: bool = True
    idempotent: bool = False
    open_world: bool = True
