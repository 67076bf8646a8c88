"""What a chat client is told of a run, as it now stands."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from opc_site.clients.chat.errors import ChatError
from opc_site.clients.following import AT_WORK
from opc_site.clients.links import session_link
from opc_site.engine.checkpoints import CHECKPOINT_KINDS
from opc_site.engine.models import Run, RunStatus
from opc_site.engine.receipts import receipt_of
from opc_site.engine.steering import is_question


@dataclass(frozen=True)
class Outcome:
    text: str
    # What the runtime adds below it.
    footnote: str = ""
    # A person must decide, so the run's answer is still to come.
    deferred: bool = False


def outcome_of(run: Run, origin: str) -> Outcome | None:
    """None while it is at work. Raises ChatError if it has ended with no answer."""
    link = session_link(origin, run.session_id)
    if run.status in AT_WORK:
        return None
    if run.status == RunStatus.COMPLETED:
        return _answer(run, link)
    if run.status == RunStatus.CANCELLED:
        raise ChatError(409, _("The run was cancelled: %s") % link, code="run_cancelled")
    if run.status == RunStatus.FAILED:
        told = _("The run failed. %(cause)s It can be retried at %(link)s")
        raise ChatError(502, told % {"cause": run.error, "link": link}, code="run_failed")
    waiting = list(run.checkpoints.filter(closed_at=None).order_by("-seq"))
    if not waiting:
        # Someone has answered since the run was read.
        return None
    if question := next(filter(is_question, waiting), None):
        return Outcome(question.prompt)
    told = _(
        "This waits for a person (%(what)s). Decide in OPC, at %(link)s and then send any message here "
        "to get the answer."
    )
    kinds = dict.fromkeys(str(CHECKPOINT_KINDS[each.kind].label).lower() for each in waiting)
    return Outcome(told % {"what": ", ".join(kinds), "link": link}, deferred=True)


def _answer(run: Run, link: str) -> Outcome:
    receipt = receipt_of(run)
    notes = list(receipt.caveats)
    if receipt.files:
        notes.append(_("The files that it changed are at %s") % link)
    return Outcome(run.answer, "\n\n".join(notes))
