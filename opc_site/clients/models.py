from django.db import models
from django.utils import timezone

from opc_site.engine.models import Run
from opc_site.ids import Identified
from opc_site.teams.models import Member


class Exchange(Identified):
    """One request of a chat client, and its reply. Such a client sends no id, so both are found by digest."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="exchanges")
    request = models.CharField(max_length=64)
    # The conversation with the reply added: what a request that goes on from it begins with.
    leads_to = models.CharField(max_length=64, blank=True)
    # Its message started the run, and no repeat of the request has come since.
    owns_run = models.BooleanField(default=False)
    # The reply was not the run's outcome, but word that a person must decide.
    deferred = models.BooleanField(default=False)
    # What the reply gave as its usage.
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cached_tokens = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    replied_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["member", "request"], name="exchanges_by_request"),
            models.Index(fields=["member", "leads_to"], name="exchanges_by_conversation"),
        ]

    def __str__(self) -> str:
        return f"Exchange {self.id}"
