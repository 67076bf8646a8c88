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


class ProgramSession(models.Model):
    """The session in which an external agent keeps a thread."""

    thread = models.OneToOneField("engine.Thread", models.CASCADE, primary_key=True, related_name="+")
    runner = models.CharField(max_length=100)
    provider = models.CharField(max_length=200)
    session_id = models.TextField()
    # How many of the thread's messages it has, and the hash of the instructions that it was last given.
    heard = models.PositiveIntegerField(default=0)
    instructions = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return f"{self.runner}: {self.session_id}"
