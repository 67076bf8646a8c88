from django.db import models
from django.utils import timezone

from opc_site.ids import Identified


class Shift(Identified):
    """A worker process at work. The leases that it holds last as long as this row."""

    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    # Set when it works for one session only, which other shifts then leave alone.
    session_id = models.CharField(max_length=25, blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.host}:{self.pid}"
