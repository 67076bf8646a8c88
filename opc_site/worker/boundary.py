"""The turn's boundary: the one place that catches everything, and records it."""

import logging
from collections.abc import Callable
from functools import partial

from opc_site.logs import about
from opc_site.worker.leased import LeasedLoop
from opc_site.worker.leases import Lease, LeaseLost, attempt_failed, break_off, write_off
from opc_site.worker.store import Store

log = logging.getLogger(__name__)


async def carry_out(store: Store, lease: Lease, loop: LeasedLoop | Exception) -> None:
    about.set({"run": lease.run_id, "turn": lease.turn_id})
    try:
        if isinstance(loop, Exception):
            raise loop
        await loop.run()
    except LeaseLost:
        pass
    except Exception as error:
        log.exception("Turn %s failed", lease.turn_id)
        await commit_or_fail_run(store, lease.run_id, partial(_count_fault, lease, _cause(error)))


async def commit_or_fail_run(store: Store, run_id: str, write: Callable[[], None]) -> None:
    try:
        await store.write([run_id], write)
    except LeaseLost:
        pass
    except Exception as error:
        log.exception("Run %s cannot go on", run_id, extra={"facts": {"run": run_id}})
        await store.write([run_id], partial(break_off, run_id, error=_cause(error)))


def _count_fault(lease: Lease, cause: str) -> None:
    turn = lease.current_turn()
    write_off(turn)
    attempt_failed(turn, error=cause)


def _cause(error: Exception) -> str:
    # The error's own text may hold a secret, so it goes only to the log.
    return f"OPC itself failed ({type(error).__name__}). The server's log has the details."
