"""Checkpoints at which a person decides about one work item."""

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from company.items import move, tell
from company.learning.credit import credit_feedback
from company.models import Report, WorkItem
from company.office import Office, office_of
from company.phases import Phase
from company.reviews import send_back
from opc_site.engine.checkpoints import CheckpointKind, Response, ask
from opc_site.engine.models import Checkpoint
from opc_site.engine.rows import get
from opc_site.text import clip
from opc_site.wording import wording

REPORT_BYTES = 4000


class ItemCheckpoint(CheckpointKind):
    def closed(self, checkpoint: Checkpoint) -> None:
        office = office_of(checkpoint.run)
        office.mark(office.item(checkpoint.subject))


class PersonalReview(ItemCheckpoint):
    name = "review"
    label = _("Review")
    choices = {"approve": _("Approve"), "reject": _("Send back")}

    def resolve(self, checkpoint: Checkpoint, response: Response) -> None:
        office = office_of(checkpoint.run)
        item = office.item(checkpoint.subject)
        credit_feedback(office, item, text=response.text, accepted=response.decision == "approve")
        if response.decision == "approve":
            move(office, item, Phase.APPROVED)
        else:
            send_back(office, item, f"The owner sent this back.\n{response.text}".strip())


class Attention(ItemCheckpoint):
    name = "attention"
    label = _("Needs attention")
    choices = {"retry": _("Go on with it"), "fail": _("Give it up")}

    def resolve(self, checkpoint: Checkpoint, response: Response) -> None:
        office = office_of(checkpoint.run)
        item = office.item(checkpoint.subject)
        if response.decision == "fail":
            move(
                office,
                item,
                Phase.FAILED,
                cause=f"The owner gave it up. {response.text or item.cause}".strip(),
            )
            return
        if response.text:
            tell(item, f"The owner says: {response.text}")
        move(office, item, Phase.READY)


def ask_for_review(office: Office, item: WorkItem) -> None:
    report = get(office.run, Report, item.report_id).summary if item.report_id else "Nothing was submitted."
    prompt = wording(
        gettext_noop("Review “%(title)s”. %(report)s"),
        title=item.title,
        report=f"{clip(item.cause, REPORT_BYTES)}\n\n{clip(report, REPORT_BYTES)}",
    )
    ask(office.run, kind=PersonalReview.name, subject=item.id, reason="review", prompt=prompt)


def ask_for_attention(office: Office, item: WorkItem) -> None:
    if item.phase == Phase.PAUSED:
        state = gettext_noop("“%(title)s” is paused. %(cause)s")
    else:
        state = gettext_noop("“%(title)s” cannot go on until a person mends it. %(cause)s")
    prompt = wording(state, title=item.title, cause=item.cause)
    ask(office.run, kind=Attention.name, subject=item.id, reason=item.phase, prompt=prompt)
