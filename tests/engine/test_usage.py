import csv
import io
from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from opc_site.engine.models import AgentTally, Call, SessionTally
from opc_site.engine.sessions import delete_session
from tests.support.api import api_for
from tests.support.runs import ask

TODAY = timezone.now().date()


@pytest.fixture
def spend(roundtable):
    """`spend(title, *costs)` makes a session with a call of 100 tokens in and 10 out for each cost."""

    def make(title, *costs, model="openai:big", days_ago=0):
        run = ask(roundtable(title=title))
        turn, at = run.turns.get(), timezone.now() - timedelta(days_ago)
        call = {"run": run, "turn": turn, "agent": turn.agent, "model": model, "finished_at": at}
        for cost in costs:
            Call.objects.create(
                **call, input_tokens=100, output_tokens=10, cost_usd=cost, outcome="completed"
            )
        return run.session

    return make


@pytest.fixture(params=["fresh", "tallied"])
def age(request, monkeypatch):
    if request.param == "tallied":
        monkeypatch.setattr("opc_site.engine.usage.tallying.SETTLING", timedelta(0))
        monkeypatch.setattr("opc_site.engine.usage.tallying.AT_ONCE", 2)
    return request.param


def costs(rows):
    return [(row["name"], row["known_cost_usd"]) for row in rows if row["calls"]]


def test_usage_adds_up_by_day_agent_model_and_session(spend, api, age, stranger):
    spend("Small", "0.25", model="openai:small", days_ago=2)
    spend("Large", "1", "2", "0.5")
    spend("Long ago", "64", days_ago=40)
    api.get("usage/")
    assert AgentTally.objects.exists() == (age == "tallied")

    usage = api.get("usage/").json()
    assert (usage["total"]["cost_usd"], usage["total"]["input_tokens"]) == (3.75, 400)
    assert len(usage["by_day"]) == 30
    assert [cost for _day, cost in costs(usage["by_day"])] == [0.25, 3.5]
    assert costs(usage["by_model"]) == [("openai:big", 3.5), ("openai:small", 0.25)]
    assert costs(usage["by_session"]) == [("Large", 3.5), ("Small", 0.25)]
    assert [(row["key"], row["calls"]) for row in usage["by_agent"]] == [("chair", 4)]
    assert api.get(f"usage/?end={TODAY - timedelta(30)}").json()["total"]["cost_usd"] == 64
    assert api.get("agents/chair/record/").json()["cost_usd"] == 67.75
    assert api_for(stranger).get("usage/").json()["total"]["calls"] == 0


def test_a_call_with_no_price_makes_the_cost_unknown_and_never_zero(spend, api, viewer_client, age):
    spend("Mixed", "1", None)
    total = api.get("usage/").json()["total"]
    assert (total["cost_usd"], total["known_cost_usd"], total["unpriced_calls"]) == (None, 1, 1)
    page = viewer_client.get("/usage/").text
    assert "at least $1.00" in page and "1 call had no known price" in page


def test_the_dearest_sessions_count_their_newest_calls(spend, api, monkeypatch):
    monkeypatch.setattr("opc_site.engine.api.usage.SESSIONS", 1)
    spend("Was dearest", "3")
    rising = spend("Rising", "2")
    with monkeypatch.context() as patch:
        patch.setattr("opc_site.engine.usage.tallying.SETTLING", timedelta(0))
        assert costs(api.get("usage/").json()["by_session"]) == [("Was dearest", 3)]
    again = Call.objects.filter(run__session=rising).values("run_id", "turn_id", "agent_id", "cost_usd").get()
    Call.objects.create(**again)
    assert costs(api.get("usage/").json()["by_session"]) == [("Rising", 4)]


def test_deleted_sessions_stay_in_the_usage(spend, api, age, team):
    sessions = [spend("One", "1"), spend("Two", "2")]
    before = api.get("usage/").json()
    for session in sessions:
        delete_session(session=session)
    after = api.get("usage/").json()
    assert costs(after.pop("by_session")) == [("Deleted sessions", 3)]
    assert after.items() <= before.items()

    spend("Three", "3")
    team.delete()
    assert not AgentTally.objects.exists() and not SessionTally.objects.exists()


def test_a_title_stays_text_in_the_csv_and_on_the_page(spend, api, viewer_client):
    titles = ['=HYPERLINK("x")', "+1", "-1;=2", "@SUM(A1)", '<b>计划, "B"</b>']
    for place, title in enumerate(titles):
        spend(title, Decimal(9 - place) / 10**8)
    response = viewer_client.get("/usage/session.csv")
    assert response.content == api.get("usage/csv/?table=session").content
    rows = list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))
    assert [row["name"] for row in rows] == [*(f"'{title}" for title in titles[:4]), titles[4]]
    assert rows[0]["cost_usd"] == "0.000000090"
    assert "<b>" not in viewer_client.get("/usage/").text


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("start=soon", "YYYY-MM-DD"),
        ("end=0001-01-01", "from 2000 to 2099"),
        ("start=2026-02-02&end=2026-02-01", "must not start after it ends"),
        ("start=2020-01-01&end=2026-01-01", "366 days at most"),
    ],
)
def test_a_bad_period_is_refused_with_its_cause(api, owner_client, query, words):
    for response in (
        api.get(f"usage/?{query}"),
        *(owner_client.get(f"/usage/{p}?{query}") for p in ("", "day.csv")),
    ):
        assert response.status_code == 400 and words in response.text
