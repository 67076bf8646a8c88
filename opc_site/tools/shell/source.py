import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import BaseModel

from opc_site import limits
from opc_site.text import UNSTORABLE
from opc_site.tools.arguments import define_tool
from opc_site.tools.registry import FixedTools, ToolInfo
from opc_site.tools.shell.process import Command
from opc_site.tools.shell.sandbox import sandbox_problem
from opc_site.tools.tool import Caller, Effect, Outcome, Risk, Tool, ToolError
from opc_site.tools.workspace import Workspace, tracked
from opc_site.tools.workspace.threads import off_loop

RUN_SHELL, SHELL_NETWORK = "run_shell", "shell_network"
# Linux passes at most 128 KB in one argument.
COMMAND_BYTES = 100_000

_running = ThreadPoolExecutor(limits.SHELL_COMMANDS, "shell")


class RunShell(BaseModel):
    command: str


@cache
def shell_tool(*, network: bool, problem: str, unsandboxed_allowed: bool) -> Tool:
    """The rating and the way of running are fixed together, so a call never gets more than the gate saw."""

    async def run(caller: Caller, arguments: RunShell) -> Outcome:
        if problem and not unsandboxed_allowed:
            raise ToolError(
                f"run_shell is off, because this server has no sandbox: {problem} "
                "An operator can mend that, or set OPC_UNSANDBOXED_SHELL=1."
            )
        if UNSTORABLE.search(arguments.command) or len(arguments.command.encode()) > COMMAND_BYTES:
            raise ToolError(f"A command is text of at most {COMMAND_BYTES:,} bytes. Put more in a file.")
        folder = await off_loop(Workspace(caller.session_id).create)
        command = Command(arguments.command, workspace=folder, sandboxed=not problem, network=network)
        return await tracked(caller, _finish(command))

    outside = network or bool(problem)
    return define_tool(
        name=RUN_SHELL,
        description="Run bash in the workspace." + ("" if outside else " No network."),
        arguments=RunShell,
        run=run,
        effect=Effect.EXTERNAL if outside else Effect.WRITE,
        risk=Risk.R3 if outside else Risk.R2,
    )


async def _finish(command: Command) -> Outcome:
    running = _running.submit(command.run)
    try:
        return await asyncio.wrap_future(running)
    except OSError as error:
        raise ToolError(f"The command could not be started: {error.strerror}.") from error
    except asyncio.CancelledError:
        command.cancelled.set()
        if not running.cancel():
            await asyncio.wait([asyncio.wrap_future(running)])
        raise


def _tool(*, network: bool) -> Tool:
    allowed = settings.OPC_UNSANDBOXED_SHELL
    return shell_tool(network=network, problem=sandbox_problem(), unsandboxed_allowed=allowed)


class ShellTools:
    def claims(self, name: str) -> bool:
        return name in (RUN_SHELL, SHELL_NETWORK)

    def load(self, team_id: str, names: Sequence[str]) -> FixedTools:
        return FixedTools({RUN_SHELL: _tool(network=SHELL_NETWORK in names)} if RUN_SHELL in names else {})

    def unknown(self, team_id: str, names: Sequence[str]) -> list[str]:
        return []

    def describe(self, team_id: str) -> list[ToolInfo]:
        network = _(
            "Lets run_shell reach all that the server can: private addresses, OPC itself and its database."
        )
        return [
            ToolInfo.of(_tool(network=False), _("Shell")),
            ToolInfo(SHELL_NETWORK, network, Effect.EXTERNAL, Risk.R3, _("Shell")),
        ]
