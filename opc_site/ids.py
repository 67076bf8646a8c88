import secrets
import time

from django.db import models


def new_id() -> str:
    """An opaque id. It starts with the time, so that new rows land at the end of their indexes."""
    return f"{time.time_ns() // 1000:013x}{secrets.token_hex(6)}"


class Identified(models.Model):
    """A row whose id is known before it is saved, so that related rows can be inserted together."""

    id = models.CharField(primary_key=True, max_length=25, default=new_id, editable=False)

    class Meta:
        abstract = True
