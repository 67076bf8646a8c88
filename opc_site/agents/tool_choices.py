"""Tools as the agent pages show them."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from opc_site.agents.services import needs_owner
from opc_site.teams.models import Member
from opc_site.tools.registry import ToolInfo, describe_tools


@dataclass(frozen=True)
class ToolChoice:
    name: str
    group: str
    # None for a name that the agent holds and no source lists, such as a removed server's tool.
    info: ToolInfo | None
    checked: bool
    locked: bool = False


def tool_choices(member: Member, *, held: Sequence[str], checked: Sequence[str]) -> list[ToolChoice]:
    """Every tool of the team, then any others that the agent holds, so that saving drops none unseen."""
    listed = {tool.name: tool for tool in describe_tools(member.team)}
    kept, ticked = set(held), set(checked)
    choices = [
        ToolChoice(
            name,
            tool.group,
            tool,
            name in ticked,
            needs_owner(tool) and not member.is_owner and name not in kept,
        )
        for name, tool in listed.items()
    ]
    return choices + [
        ToolChoice(name, _("Other"), None, name in ticked) for name in held if name not in listed
    ]
