from opc_site.engine.snapshots import Snapshot, snapshot_of
from roundtable.plans.models import Lock
from tests.engine.scripting import column, rests
from tests.support.model_server import call
from tests.support.runs import wait_for
from tests.support.waiting import eventually


def delegation(**fields):
    return call(
        "delegate_objective", **{"capability": "wiki", "operation": "build", "objective": "All"} | fields
    )


def delegating(request):
    """Delegates, unless it has just read a refusal."""
    if "delegate_objective" in request.tools and "was refused" not in request.last:
        return delegation()


def statuses(run):
    return dict(column(run.tasks, "key", "status"))


def reaches(run, **wanted):
    eventually(lambda: wanted.items() <= statuses(run).items(), what=f"the tasks to be {wanted}")


def settles(run, status="completed"):
    """As `rests`. No lock or attempt is left open, and the events tell what the rows hold."""
    wait_for(run, status)
    eventually(lambda: not run.tasks.exclude(action=None), what="the attempts to be closed")
    rests(run, status)
    assert not run.tasks.filter(id__in=Lock.objects.values("task"))
    told = Snapshot(0, {"plan": {}, "task": {}, "task_group": {}})
    told.fold(run.events.order_by("seq"))
    assert told.rows.items() <= snapshot_of(run).rows.items()
    return statuses(run)
