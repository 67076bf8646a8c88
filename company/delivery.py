"""The final decider's delivery, and the owner's answer to it."""

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from company.calls import SubmitWork
from company.delegation import open_delivery
from company.items import halt, move, restart, tell
from company.models import WorkItem
from company.office import Office, office_of
from company.phases import RUNNABLE, Phase
from company.submissions import file_report
from opc_site.engine.checkpoints import CheckpointKind, Response, ask
from opc_site.engine.models import Checkpoint
from opc_site.engine.rows import change
from opc_site.text import clip

UNVERIFIED_LISTED = 50
LAST_WORDS_BYTES = 600


def deliver(office: Office, submitted: SubmitWork) -> None:
    """The delivery may not have been at work, if the final decider answers from the intake."""
    delivery = open_delivery(office)
    if delivery.phase != Phase.RUNNING:
        halt(office, delivery)
        if delivery.phase not in RUNNABLE:
            move(office, delivery, Phase.READY)
        move(office, delivery, Phase.RUNNING)
    file_report(office, delivery, submitted)
    move(office, delivery, Phase.AWAITING_HUMAN)
    failed = office.run.work_items.filter(phase=Phase.FAILED).exists()
    change(office.run, answer=submitted.summary, partial_failure=failed)


def ask_for_feedback(office: Office, delivery: WorkItem) -> None:
    lines = [f"Revision {delivery.revision} of the delivery is ready. Accept it, or say what to change."]
    unverified = office.run.work_items.filter(unverified=True).order_by("seq")
    if rows := list(unverified.values_list("key", "outcome", "last_words")[:UNVERIFIED_LISTED]):
        lines += ["", "Unverified, since no reviewer approved them:"]
        lines += [f"- {key} ({outcome}): {clip(words, LAST_WORDS_BYTES)}" for key, outcome, words in rows]
    ask(
        office.run,
        kind=DeliveryFeedback.name,
        subject=delivery.id,
        reason="delivered",
        prompt="\n".join(lines),
    )


def revise(office: Office, delivery: WorkItem, feedback: str) -> None:
    tell(delivery, f"The owner sent the delivery back:\n{feedback}")
    change(delivery, owner_words=feedback)
    restart(office, delivery)


class DeliveryFeedback(CheckpointKind):
    name = "delivery_feedback"
    label = gettext_lazy("Delivery")
    choices = {"accept": gettext_lazy("Accept"), "revise": gettext_lazy("Send back")}

    def check(self, checkpoint: Checkpoint, response: Response) -> None:
        if response.decision or not response.text:
            super().check(checkpoint, response)
        if response.decision == "revise" and not response.text:
            raise ValidationError({"text": _("Say what should change.")})

    def resolve(self, checkpoint: Checkpoint, response: Response) -> None:
        office = office_of(checkpoint.run)
        delivery = office.item(checkpoint.subject)
        if response.decision == "accept":
            move(office, delivery, Phase.APPROVED)
        else:
            revise(office, delivery, response.text)

    def closed(self, checkpoint: Checkpoint) -> None:
        office = office_of(checkpoint.run)
        office.mark(office.item(checkpoint.subject))
