"""Prints how a run ended: the answer on stdout, and all else on stderr."""

import json
from collections import Counter

from django.template.defaultfilters import pluralize
from django.utils import timezone

from opc_site.cli.run.asking import DELIVERY, describe
from opc_site.cli.run.files import tell_files
from opc_site.cli.terminal import show, tell
from opc_site.engine.api.descriptions import describe_run
from opc_site.engine.models import Run, RunStatus
from opc_site.engine.modes import mode_of
from opc_site.engine.narration import agent_names
from opc_site.llm.local import warnings_about
from opc_site.teams.api.codec import JsonRenderer
from opc_site.ui import formats

FAILED, WAITING = 1, 3


def report(run: Run, *, as_json: bool, about_model: str) -> int:
    """Returns the exit code. `about_model` has been printed already."""
    delivered = (
        run.status == RunStatus.WAITING and run.checkpoints.filter(kind=DELIVERY, closed_at=None).exists()
    )
    if as_json:
        show(json.dumps(json.loads(JsonRenderer().render(describe_run(run))), indent=2))
    elif delivered or run.status == RunStatus.COMPLETED:
        tell("")
        show(run.answer)
        tell("")
    _tell_reservations(run, about_model)
    tell_files(run)
    tell(_receipt(run))
    if delivered:
        tell("To accept the delivery or send it back, start `opc serve` and open the Inbox.")
    if delivered or run.status == RunStatus.COMPLETED:
        return 0
    if not run.is_live:
        tell(f"The run failed. {run.error}" if run.error else "The run was cancelled.")
        return FAILED
    for checkpoint in run.checkpoints.filter(closed_at=None).order_by("seq"):
        tell(describe(checkpoint))
    tell("The run waits for a person. Start `opc serve`, and answer in the Inbox.")
    return WAITING


def _tell_reservations(run: Run, about_model: str) -> None:
    for warning in warnings_about(run.calls.values_list("model", flat=True).distinct()):
        if warning not in about_model:
            tell(warning)
    names = agent_names(run)
    details = mode_of(run).describe_runs([run])[run.id]
    for disagreement in details.get("disagreements", ()):
        tell(f"{names[disagreement['agent']]} disagrees: {disagreement['text']}")
    if not details.get("seats"):
        for caveat in mode_of(run).caveats(details):
            tell(caveat)
    elif run.partial_failure:
        missing = [names[seat["agent"]] for seat in details["seats"] if seat["status"] != "completed"]
        tell(f"No answer came from: {', '.join(missing)}.")


def _receipt(run: Run) -> str:
    calls, actions = run.calls.count(), Counter(run.actions.values_list("status", flat=True))
    parts = [
        f"{calls} model call{pluralize(calls)}",
        f"{formats.tokens(run.input_tokens + run.output_tokens)} tokens",
        f"cost {formats.money(run.cost_usd)}",
        formats.duration((run.finished_at or timezone.now()) - run.created_at),
        *(
            f"{count} action{pluralize(count)} {status.replace('_', ' ')}"
            for status, count in actions.items()
        ),
    ]
    return ", ".join(parts) + "."
