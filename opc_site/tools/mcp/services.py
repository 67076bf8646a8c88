"""Registering MCP servers and rating their tools.

Saving has two steps, so that no transaction waits for the network: `prepare_server`, then `save_server`.
"""

import asyncio
import json
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from opc_site.errors import Conflict
from opc_site.teams.models import Team, User
from opc_site.teams.secrets import encrypt
from opc_site.tools.mcp.client import close_connections, list_tools
from opc_site.tools.mcp.server import Listed, ServerError
from opc_site.tools.mcp.stored import LISTED_FIELDS, as_server
from opc_site.tools.mcp.validation import check_address, check_secrets
from opc_site.tools.models import McpServer, McpTool

OPERATORS_ONLY = gettext_lazy(
    "A command runs on OPC's own machine, so only an operator can add or change one."
)


@dataclass(frozen=True)
class Draft:
    server: McpServer
    # None keeps the stored list.
    tools: list[Listed] | None


def may_change(server: McpServer, user: User) -> bool:
    return user.is_superuser or not server.command


def _authorize(server: McpServer, user: User) -> None:
    if not may_change(server, user):
        raise PermissionDenied(str(OPERATORS_ONLY))


def prepare_server(
    *,
    team: Team,
    by: User,
    server: McpServer | None = None,
    slug: str | None = None,
    url: str | None = None,
    command: Sequence[str] | None = None,
    headers: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
    trusted: bool | None = None,
    startup_timeout_seconds: int | None = None,
    call_timeout_seconds: int | None = None,
) -> Draft:
    """Validates a new server, or changes to `server`, and asks it for its tools. None keeps a value."""
    before = server or McpServer(team=team, slug=slug or "")
    after = copy(before)
    changes = {
        "url": "" if command and url is None else url,
        "command": list(command or []) if url or command is not None else None,
        "trusted": trusted,
        "startup_timeout_seconds": startup_timeout_seconds,
        "call_timeout_seconds": call_timeout_seconds,
    }
    for name, value in changes.items():
        if value is not None:
            setattr(after, name, value)
    _authorize(before, by)
    _authorize(after, by)
    if slug not in (None, before.slug):
        raise ValidationError({"slug": _("A server keeps its name, since agents are given its tools by it.")})
    after.clean_fields(exclude=["checked_at"])
    if server is None and team.mcp_servers.filter(slug=after.slug).exists():
        raise _taken(after)
    check_address(after.url, after.command)
    moved = (after.url, after.command) != (before.url, before.command)
    _set_secrets(after, moved=moved, headers=headers, env=env)
    tools = _check(after)
    return Draft(after, [] if moved and tools is None else tools)


def _taken(server: McpServer) -> ValidationError:
    return ValidationError({"slug": _("This team already has a server named %s.") % server.slug})


def _set_secrets(
    server: McpServer, *, moved: bool, headers: Mapping[str, str] | None, env: Mapping[str, str] | None
) -> None:
    if env and server.url:
        raise ValidationError({"env": _("Variables are for a command. A URL takes headers.")})
    if headers and server.command:
        raise ValidationError({"headers": _("Headers are for a URL. A command takes variables.")})
    field, secrets = ("headers", headers) if server.url else ("env", env)
    if secrets is not None:
        check_secrets(field, secrets)
        server.secrets = encrypt(json.dumps(dict(secrets))) if secrets else ""
        server.secret_names = sorted(secrets)
    elif moved and server.secrets:
        problem = _("Stored secrets are not sent anywhere new. Enter %s again, or remove them.")
        raise ValidationError({field: problem % ", ".join(server.secret_names)})


def _check(server: McpServer) -> list[Listed] | None:
    """Connects, and notes on `server` how that went."""

    async def listing() -> list[Listed]:
        try:
            return await list_tools(as_server(server))
        finally:
            await close_connections()

    server.checked_at, server.error = timezone.now(), ""
    try:
        return asyncio.run(listing())
    except ServerError as error:
        server.error = str(error)
        return None


def save_server(*, draft: Draft) -> McpServer:
    server = draft.server
    try:
        with transaction.atomic():
            if not server._state.adding and not McpServer.objects.select_for_update().filter(id=server.id):
                raise Conflict(_("This server has been deleted."))
            server.save()
            if draft.tools is not None:
                _store_tools(server, draft.tools)
    except IntegrityError:
        raise _taken(server) from None
    return server


def check_server(*, server: McpServer) -> Draft:
    """Connects again, for `save_check`."""
    return Draft(server, _check(server))


@transaction.atomic
def save_check(*, draft: Draft) -> None:
    """Stores what `check_server` found, unless the server has been moved or deleted since."""
    server = draft.server
    row = McpServer.objects.filter(id=server.id, url=server.url, command=server.command)
    if row.update(checked_at=server.checked_at, error=server.error) and draft.tools is not None:
        _store_tools(server, draft.tools)


def _store_tools(server: McpServer, tools: list[Listed]) -> None:
    server.tools.update(listed=False)
    McpTool.objects.bulk_create(
        [McpTool(server=server, **asdict(tool)) for tool in tools],
        update_conflicts=True,
        unique_fields=["server", "name"],
        update_fields=[*LISTED_FIELDS, "listed"],
    )
    server.tools.filter(listed=False, risk=None, effect="").delete()


def delete_server(*, server: McpServer, by: User) -> None:
    _authorize(server, by)
    server.delete()


def rate_tool(*, tool: McpTool, risk: int | None, effect: str) -> None:
    """No risk, or no effect, leaves that one to the default."""
    tool.risk, tool.effect = risk, effect
    tool.clean_fields(exclude=["server", *LISTED_FIELDS])
    McpTool.objects.filter(id=tool.id).update(risk=risk, effect=effect)
