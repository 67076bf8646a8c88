"""One team's crowd of runs keeps no other team waiting."""

from opc_site.engine.sessions import create_session
from tests.engine.scripting import NEVER, asked, everyone, rests
from tests.support.model_server import default_script
from tests.support.runs import ask, hire
from tests.support.waiting import eventually
from tests.support.worker import Worker


def guests_session(stranger):
    hire(stranger.team, "guest")
    return create_session(
        team=stranger.team, by=stranger.user, mode="roundtable", settings={"manager": "guest"}
    )


def test_a_worker_that_one_team_has_filled_takes_another_teams_run(
    worker, roundtable, stranger, model_server, monkeypatch
):
    monkeypatch.setattr("opc_site.worker.shift.MAX_TURNS", 4)
    monkeypatch.setattr("opc_site.worker.shift.TEAM_TURNS", 1)
    model_server.script = lambda request: default_script(request).after(
        0 if request.model == "guest" else NEVER
    )
    crowd = everyone(roundtable, *"abcdefgh")
    eventually(lambda: model_server.active == 4)
    rests(ask(guests_session(stranger)))
    assert crowd.turns.filter(status="running").count() == 4


def test_a_worker_that_has_every_slot_leaves_one_for_another_that_waits(
    worker, roundtable, stranger, model_server, settings
):
    settings.OPC_MODEL_CONCURRENCY = 1
    model_server.script = lambda request: default_script(request).after(0.25)
    session = guests_session(stranger)
    with Worker(session_id=session.id):
        worker.stop()
        crowd = [everyone(roundtable, *"abcdefgh") for _ in range(5)]
        worker.start()
        eventually(lambda: model_server.requests)
        rests(ask(session))
    assert asked(model_server, "guest")[0] in model_server.requests[: len(crowd) * 4]
    assert model_server.peak == 1
