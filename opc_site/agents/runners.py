"""What can carry out an agent's turns: OPC's own loop, or a program on the server."""

import shlex
import shutil
from dataclasses import dataclass

from django.core.exceptions import PermissionDenied, ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from opc_site.agents.models import NATIVE, Program
from opc_site.teams.models import Member

# The ledger's names for a program's own tools start with this.
PROGRAM_TOOL = "program_"
# Shown wherever a runner is chosen.
RUNNER_HELP = gettext_lazy(
    "What carries out its turns. Only an operator can choose a program: it has tools of its own, "
    "which run on the server with access to its network. A program cannot be held to a budget "
    "in advance, so it can overspend before it is paused."
)


@dataclass(frozen=True)
class Runner:
    slug: str
    name: str
    command: tuple[str, ...] = ()
    mode: str = ""
    # The npm package that has the command.
    package: str = ""
    # The oldest major version of Node that can start it, if it needs Node.
    node: int = 0

    @property
    def label(self) -> str:
        if self.slug == NATIVE:
            return _("OPC's own loop")
        return _("%s (not installed)") % self.name if self.problem() else self.name

    def problem(self) -> str:
        """Why it cannot run on this machine, and the remedy."""
        if self.slug == NATIVE:
            return ""
        if not self.command:
            return _("The runner “%s” is no longer registered. Give the agent another.") % self.slug
        if shutil.which(self.command[0]):
            return ""
        missing = _("%(name)s is not installed: %(command)s was not found.")
        remedy = _("Install it with `npm install -g %(package)s`.") if self.package else _("Install it.")
        return f"{missing} {remedy}" % {
            "name": self.name,
            "command": self.command[0],
            "package": self.package,
        }

    def resolved(self) -> list[str]:
        return [shutil.which(self.command[0]) or self.command[0], *self.command[1:]]


OWN_LOOP = Runner(NATIVE, "OPC")
KNOWN = (
    Runner(
        "claude-code",
        "Claude Code",
        ("claude-agent-acp",),
        package="@agentclientprotocol/claude-agent-acp",
        node=22,
    ),
    Runner("codex", "Codex", ("codex-acp",), package="@agentclientprotocol/codex-acp", node=22),
    Runner("opencode", "OpenCode", ("opencode", "acp"), package="opencode-ai"),
)


def runner_of(program: Program) -> Runner:
    return Runner(program.slug, program.name, tuple(shlex.split(program.command)), program.mode)


def programs() -> dict[str, Runner]:
    """One that is registered under a known program's slug says where that program is."""
    return {runner.slug: runner for runner in (*KNOWN, *map(runner_of, Program.objects.order_by("name")))}


def runner_choices() -> list[tuple[str, str]]:
    return [(runner.slug, runner.label) for runner in (OWN_LOOP, *programs().values())]


def find_runner(slug: str) -> Runner:
    return OWN_LOOP if slug == NATIVE else programs().get(slug) or Runner(slug, slug)


def may_choose_programs(by: Member | None) -> bool:
    """A program runs as the server's user, on its network, so owning a team is not enough."""
    return by is None or by.user.is_superuser


def check_runner(slug: str, by: Member | None) -> None:
    if slug == NATIVE:
        return
    if slug not in (known := programs()):
        text = _("There is no such runner. Use one of: %s.") % ", ".join([NATIVE, *known])
        raise ValidationError({"runner": text})
    if not may_choose_programs(by):
        raise PermissionDenied(
            _("Only an operator of this server can have a program carry out an agent's turns.")
        )
