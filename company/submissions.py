"""A submission becomes a report. The runtime checks it before any reviewer is paid to."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext_lazy as _

from company.calls import SubmitWork
from company.items import move
from company.models import Outcome, Report, WorkItem
from company.office import Office, OnItem, item_of
from company.phases import Phase
from company.reviews import close_unverified, send_back
from opc_site.engine.models import Action, ActionStatus, FileVersion, Run, Turn, TurnStatus
from opc_site.engine.rows import change, create, get
from opc_site.engine.turns import add_turn
from opc_site.text import clip
from opc_site.tools.workspace.paths import PATH_CHARACTERS, BadPath, clean

SHELL = "run_shell"
MAX_FILES = 200
OUTPUT_BYTES = 4000


def file_report(office: Office, item: WorkItem, submitted: SubmitWork) -> Report:
    files = list(dict.fromkeys(_spelled(path.strip()) for path in submitted.files if path.strip()))
    report = create(
        Report(
            run=office.run,
            item=item,
            author=office.roles[item.role].agent,
            revision=item.revision,
            summary=submitted.summary,
            files=files[:MAX_FILES],
            missing_files=[path for path in files[:MAX_FILES] if not _exists(office.run, path)],
        )
    )
    change(item, report=report)
    return report


def submit(office: Office, item: WorkItem, submitted: SubmitWork) -> None:
    file_report(office, item, submitted)
    run, agent = office.run, office.roles[item.role].agent
    if not (commands := [check["command"] for check in item.checks if "command" in check]):
        _judge(office, item, [])
        return
    turn = add_turn(run, kind=ChecksTurn.name, agent=agent, thread_id=item.thread_id, subject=item.id)
    change(item, turn=turn)
    for command in commands:
        create(
            Action(
                run=run,
                turn=turn,
                agent=agent,
                subject=item.id,
                tool=SHELL,
                arguments={"command": command},
                description=f"A check of “{item.title}”",
                must_ask=SHELL not in agent.tools,
            )
        )


class ChecksTurn(OnItem):
    name = "checks"
    doing = _("running the checks")
    asks_model = False

    def tool_names(self, turn: Turn) -> Sequence[str]:
        return [*turn.agent.tools, SHELL]

    def started(self, turn: Turn) -> None:
        office, item = item_of(turn)
        move(office, item, Phase.RUNNING)

    def ended(self, turn: Turn) -> None:
        office, item = item_of(turn)
        office.mark(item)
        if turn.status == TurnStatus.COMPLETED:
            _judge(office, item, [_command_result(action) for action in turn.actions.order_by("seq")])


def _judge(office: Office, item: WorkItem, commands: list[dict[str, Any]]) -> None:
    """A command that was refused proves nothing either way, so the reviewer is told that it was not run."""
    results = [_file_result(office.run, check["file"]) for check in item.checks if "file" in check] + commands
    change(get(office.run, Report, str(item.report_id)), checks=results)
    failed = "\n".join(f"{each['check']}\n{each['output']}" for each in results if each["passed"] is False)
    if not failed:
        move(office, item, Phase.AWAITING_MANAGER_REVIEW)
    elif item.rework_count < item.max_reworks:
        send_back(office, item, f"These checks failed:\n{failed}")
    else:
        close_unverified(
            office, item, outcome=Outcome.AUTO_DONE_REWORK_CAP, last_words=f"Checks failed:\n{failed}"
        )


def _file_result(run: Run, path: str) -> dict[str, Any]:
    exists = _exists(run, _spelled(path))
    return {"check": f"{path} exists", "passed": exists, "output": "" if exists else "There is no such file."}


def _command_result(action: Action) -> dict[str, Any]:
    passed = None if action.status == ActionStatus.REFUSED else action.status == ActionStatus.EXECUTED
    return {
        "check": f"$ {action.arguments['command']}",
        "passed": passed,
        "output": clip(action.result, OUTPUT_BYTES),
    }


def _spelled(path: str) -> str:
    """As the versions spell it. A path that no file can have is kept, to be reported as missing."""
    try:
        return clean(path) or path
    except BadPath:
        return path[:PATH_CHARACTERS]


def _exists(run: Run, path: str) -> bool:
    """Judged by the recorded versions, which every upload and action leaves, so that it needs no disk."""
    versions = FileVersion.objects.filter(session_id=run.session_id).order_by("id")
    if last := versions.filter(path=path).values_list("after").last():
        return bool(last[0])
    return any(dict(versions.filter(path__startswith=f"{path}/").values_list("path", "after")).values())
