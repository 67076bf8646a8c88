from django.db import models

from opc_site.engine.models import RunRow, Turn


class Proposal(RunRow):
    """The organization that is being drafted for a session which has none."""

    topic = "proposal"
    public = ("plan", "reason")

    # The recruiter's latest turn. With none, it has a draft to make.
    turn = models.ForeignKey(Turn, models.SET_NULL, null=True, blank=True, related_name="+")
    # As `save_organization` takes it, without a slug. Empty until the first draft.
    plan = models.JSONField(default=dict, blank=True)
    reason = models.TextField(blank=True)
    # What the person said when they last rejected it.
    objection = models.TextField(blank=True)

    class Meta:
        default_related_name = "proposals"
        constraints = [models.UniqueConstraint(fields=["run"], name="one_proposal_a_run")]

    def __str__(self) -> str:
        return f"Proposal for {self.run}"
