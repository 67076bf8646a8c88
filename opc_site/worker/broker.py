"""A django-q broker that stores nothing: any free worker gets a ticket for a shift.

Turns wait in the database, under leases of their own. So a ticket that is lost with a process strands no
work, and django-q never has a task to deliver a second time.
"""

from django.utils import timezone
from django_q.brokers import Broker
from django_q.signing import SignedPackage

from opc_site.ids import new_id


class ShiftBroker(Broker):
    def dequeue(self) -> list[tuple[None, str]]:
        """The cluster's queue holds one ticket, so this is called again only when a worker has taken it."""
        ticket = {
            "id": new_id(),
            "name": "shift",
            "func": "opc_site.worker.cluster.shift",
            "args": (),
            "kwargs": {},
            "started": timezone.now(),
            "timeout": -1,
            "save": False,
        }
        return [(None, SignedPackage.dumps(ticket))]

    def ping(self) -> bool:
        return True
