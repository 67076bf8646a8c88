from datetime import timedelta

from django.contrib import admin
from django.utils import timezone

from opc_site.engine.controls import stop_run
from opc_site.engine.models import Call, Turn
from tests.engine.scripting import NEVER, nth_request, play
from tests.support.model_server import say
from tests.support.runs import ask


def test_the_admins_front_page_says_what_is_wrong(roundtable, operator_client):
    queued = ask(roundtable())
    Turn.objects.update(not_before=timezone.now() - timedelta(hours=2))
    stop_run(run=ask(roundtable(title="Left overnight")), by=None)
    turn = queued.turns.get()
    for model, outcome in [("x:down", "completed"), ("x:down", "failed"), ("x:fine", "completed")]:
        Call.objects.create(
            run=queued, turn=turn, agent=turn.agent, model=model, outcome=outcome, error="<b>No key"
        )

    page = operator_client.get("/admin/").text
    for words in (
        "Nothing can run",
        "2 h 0 min",
        "x:down",
        "1 of 2",
        "Still failing",
        "&lt;b&gt;No key",
        "Left overnight",
    ):
        assert words in page
    assert "x:fine" not in page
    assert (
        operator_client.get("/admin/engine/call/?outcome__exact=failed&model=x%3Adown")
        .context["cl"]
        .result_count
        == 1
    )


def test_the_admins_front_page_lists_workers_and_their_turns(
    roundtable, worker, model_server, operator_client
):
    play(model_server, chair=[say("Never.").after(NEVER)])
    ask(roundtable())
    nth_request(model_server, "chair")
    page = operator_client.get("/admin/").text
    assert "Alive" in page and "1 turn running" in page and "Oldest running turns" in page


def test_every_list_can_be_searched_and_runs_narrowed_to_a_team(roundtable, operator_client, stranger):
    run = ask(roundtable(), "Price the launch")
    assert not [model for model, pages in admin.site._registry.items() if not pages.search_fields]

    def found(path):
        return operator_client.get(f"/admin/engine/{path}").context["cl"].result_count

    assert [found(f"run/?q={words}") for words in ("launch", run.id, run.session_id, "absent")] == [
        1,
        1,
        1,
        0,
    ]
    assert [found(f"turn/?run__team__id__exact={team}") for team in (run.team_id, stranger.team_id)] == [1, 0]
