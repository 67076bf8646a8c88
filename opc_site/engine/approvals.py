"""What a person decides about an action."""

from django.utils.translation import gettext_lazy as _

from opc_site.engine.actions import close_action
from opc_site.engine.checkpoints import CheckpointKind, Response, pending, resolve
from opc_site.engine.models import Action, ActionStatus, Allowance, Checkpoint
from opc_site.engine.rows import change, get


class Approval(CheckpointKind):
    name = "approval"
    label = _("Approval")
    choices = {"approve": _("Approve"), "always": _("Always allow"), "reject": _("Reject")}

    def resolve(self, checkpoint: Checkpoint, response: Response) -> None:
        run = checkpoint.run
        action = get(run, Action, checkpoint.subject)
        if response.decision == "reject":
            close_action(action, ActionStatus.REFUSED, f"A person rejected it. {response.text}".strip())
            return
        change(action, status=ActionStatus.PROPOSED, approved=True)
        if response.decision == "always":
            allowances = Allowance.objects.filter(session=run.session, tool=action.tool)
            if not allowances.filter(risk__gte=action.risk).exists():
                granted = {"granted_by": response.by, "risk": action.risk}
                allowances.update_or_create(session=run.session, tool=action.tool, defaults=granted)
            alike = {"action__tool": action.tool, "action__risk__lte": action.risk, "action__must_ask": False}
            for other in pending(run, kind=self.name, **alike):
                resolve(other, Response(by=response.by, decision="approve"))


class UnknownAction(CheckpointKind):
    name = "unknown_action"
    label = _("Did it happen?")
    choices = {"done": _("It happened"), "retry": _("Run it again"), "fail": _("Count it as failed")}

    def resolve(self, checkpoint: Checkpoint, response: Response) -> None:
        action = get(checkpoint.run, Action, checkpoint.subject)
        if response.decision == "retry":
            change(action, status=ActionStatus.PROPOSED, approved=True)
        elif response.decision == "done":
            said = "Its output was lost, but a person confirmed that it took effect."
            close_action(action, ActionStatus.EXECUTED, f"{said} {response.text}".strip())
        else:
            said = "It was interrupted, and a person counted it as failed."
            close_action(action, ActionStatus.FAILED, f"{said} {response.text}".strip())


def revoke_allowance(*, allowance: Allowance) -> None:
    allowance.delete()
