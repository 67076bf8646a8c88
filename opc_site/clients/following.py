"""Waits on the event loop for a run to change, through the same feed as its sockets."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from opc_site.engine.models import Run, RunStatus
from opc_site.live.access import Pass
from opc_site.live.clients import Client, Ending
from opc_site.live.events import EventFeed
from opc_site.live.tailer import tailer
from opc_site.teams.models import Member

AT_WORK = (RunStatus.QUEUED, RunStatus.RUNNING)


class Follower:
    def __init__(self, member: Member) -> None:
        self.client = Client(Pass(member.id, member.team_id, member.role, member.token_id), self._end)
        self.ending: Ending | None = None

    def _end(self, ending: Ending) -> None:
        self.ending = ending
        self.client.filled.set()

    async def wait(self, seconds: float) -> bool:
        """Whether the run has changed. It also returns, with False, for more streamed text."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.client.filled.wait(), seconds)
        if self.ending == Ending.REVOKED:
            raise PermissionDenied(_("This token was revoked, or its role has changed."))
        return any(seq for seq, _frame in self.client.take_all()) or self.ending is not None


@contextmanager
def following(run: Run, member: Member) -> Iterator[Follower]:
    """Read the run anew inside the block, and no later change is missed."""
    follower = Follower(member)
    with tailer.watching(follower.client, run.id, partial(EventFeed, run.id, run.last_seq)):
        yield follower
