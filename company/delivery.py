"""The final decider's delivery, and the owner's answer to it."""

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from company.calls import SubmitWork
from company.decisions import ItemCheckpoint
from company.delegation import open_delivery
from company.dependencies import awaits_children
from company.holds import begin_arbitration, remember_words
from company.items import halt, move, restart, tell
from company.learning.credit import credit_feedback
from company.models import NoticeKind, WorkItem
from company.office import Office, office_of
from company.phases import RUNNABLE, Phase
from company.submissions import file_report
from opc_site.engine.checkpoints import Response, ask
from opc_site.engine.models import Checkpoint
from opc_site.engine.rows import change
from opc_site.text import clip
from opc_site.wording import wording

UNVERIFIED_LISTED = 50
LAST_WORDS_BYTES = 600
RECALLED_BYTES = 30_000


def deliver(office: Office, submitted: SubmitWork) -> None:
    """The delivery may not have been at work, if the final decider answers from the intake."""
    delivery = open_delivery(office)
    if delivery.phase != Phase.RUNNING:
        tell(delivery, f"You delivered this:\n{clip(submitted.summary, RECALLED_BYTES)}", NoticeKind.REMINDER)
        halt(office, delivery)
        if delivery.phase not in RUNNABLE:
            move(office, delivery, Phase.READY)
        move(office, delivery, Phase.RUNNING)
    file_report(office, delivery, submitted)
    move(office, delivery, Phase.AWAITING_HUMAN)
    failed = office.run.work_items.filter(phase=Phase.FAILED).exists()
    change(office.run, answer=submitted.summary, partial_failure=failed)


def ask_for_feedback(office: Office, delivery: WorkItem) -> None:
    prompt = wording(
        gettext_noop("Revision %(number)s of the delivery is ready. Accept it, or say what to change."),
        number=delivery.revision,
    )
    if awaits_children(office, delivery):
        prompt += wording(gettext_noop("Accepting cancels any work that is still unfinished."))
    lines = []
    unverified = office.run.work_items.filter(unverified=True).order_by("seq")
    if rows := list(unverified.values_list("key", "last_words")[:UNVERIFIED_LISTED]):
        lines += ["", "Unverified, since no reviewer approved them:"]
        lines += [f"- {key}. Last words: {clip(words, LAST_WORDS_BYTES) or 'none'}" for key, words in rows]
        if len(rows) == UNVERIFIED_LISTED and (more := unverified.count() - len(rows)):
            lines.append(f"- and {more} more, marked on the board")
    ask(
        office.run,
        kind=DeliveryFeedback.name,
        subject=delivery.id,
        reason="delivered",
        prompt=prompt,
        more="".join(f"\n{line}" for line in lines),
    )


def reopen_delivery(office: Office, *, feedback: str) -> None:
    """If the decider delivered before the board was done, it weighs the feedback now, as a directive."""
    delivery = open_delivery(office)
    remember_words(delivery, feedback)
    (begin_arbitration if awaits_children(office, delivery) else restart)(office, delivery)


class DeliveryFeedback(ItemCheckpoint):
    name = "delivery_feedback"
    label = gettext_lazy("Delivery")
    choices = {"accept": gettext_lazy("Accept"), "revise": gettext_lazy("Send back")}

    def check(self, checkpoint: Checkpoint, response: Response) -> None:
        if response.decision or not response.text:
            super().check(checkpoint, response)
        if response.decision == "revise" and not response.text:
            raise ValidationError({"text": _("Say what should change.")})

    def resolve(self, checkpoint: Checkpoint, response: Response) -> None:
        office, accepted = office_of(checkpoint.run), response.decision == "accept"
        credit_feedback(office, office.item(checkpoint.subject), text=response.text, accepted=accepted)
        if accepted:
            move(office, office.item(checkpoint.subject), Phase.APPROVED)
            return
        tell(office.item(checkpoint.subject), response.text, NoticeKind.FEEDBACK)
        # A later directive may go to the intake, whose thread is its own.
        tell(
            office.intake, f"The owner sent an earlier delivery back:\n{clip(response.text, RECALLED_BYTES)}"
        )
        reopen_delivery(office, feedback=response.text)
