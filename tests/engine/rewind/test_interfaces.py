"""Forking through the API, the pages and the admin."""

import pytest
from django.conf import settings
from django.db import transaction
from django.urls import reverse
from playwright.sync_api import expect

from opc_site.engine.models import Fork, Run
from opc_site.engine.sessions import delete_session
from opc_site.llm.models import Price
from tests.company.staging import needs, submit
from tests.engine.rewind.forking import fork, turn_of
from tests.engine.scripting import everyone, play, rests, write
from tests.engine.test_api_access import ODD
from tests.support.api import api_for
from tests.support.browser import PHONE, assert_accessible, sign_in
from tests.support.model_server import say
from tests.support.runs import hire


@pytest.fixture
def run(worker, roundtable, team, model_server):
    """Each call costs a dollar."""
    hire(team, "chair", tools=["write_file"])
    for name in ("a", "chair", "other"):
        Price.objects.create(team=team, model=f"openai:{name}", input_usd=1, output_usd=0)
    replies = {
        "a": [say('{"summary": "So."}')],
        "chair": [write("plan.md", "yes"), say("Say **yes**.")],
        "other": [write("plan.md", "no"), say("Say <b>no</b>.")],
    }
    play(model_server, **{name: [each.usage(10**6, 1) for each in some] for name, some in replies.items()})
    return rests(everyone(roundtable, "a"))


def test_the_api_forks_once_for_a_key_and_compares(run, api, stranger):
    path, body = f"turns/{turn_of(run, 'synthesis').id}/fork/", {"model": "openai:other"}
    assert list(api.post(path, {"model": "nobody:x"}).json()) == ["model"]
    first, again = (api.post(path, body, HTTP_IDEMPOTENCY_KEY="k") for _ in range(2))
    assert (first.status_code, first.json()) == (201, again.json())
    made = first.json()
    assert (made["origin"], made["agent"], made["reused_calls"], made["reused_usd"]) == (
        run.id,
        "chair",
        1,
        1,
    )
    assert api.get(f"forks/?origin={run.id}").json()["results"] == [made]

    rests(Run.objects.get(id=made["run"]))
    compared = api.get(f"forks/{made['id']}/comparison/").json()
    sides = [(compared[side]["answer"], compared[side]["usage"]["cost_usd"]) for side in ("original", "fork")]
    assert sides == [("Say **yes**.", 3), ("Say <b>no</b>.", 2)]
    assert [file["path"] for file in compared["files"]] == ["plan.md"]
    assert api.get("team/budget/").json()["spent_usd"] == 5

    theirs = api_for(stranger)
    assert theirs.get(f"forks/{made['id']}/comparison/").status_code == 404
    assert theirs.get("forks/").json()["results"] == []
    delete_session(session=run.session)
    assert api.get(f"forks/{made['id']}/comparison/").json()["original"] is None


def test_no_odd_value_for_a_fork_is_a_server_error(run, api):
    path = f"turns/{turn_of(run, 'seat').id}/fork/"
    for field in ("instruction", "model", "every_agent"):
        for value in [*ODD, "\x00"]:
            with transaction.atomic():
                assert api.post(path, {field: value}).status_code in (201, 400), (field, value)
                transaction.set_rollback(True)


def test_a_work_item_is_done_again_and_its_reviewer_knows_why(firm, api, owner_client, operator_client):
    firm.play("a", needs("b", "a"), script={"b": [None, submit("Anew.")]})
    firm.delivered()
    item, turn = firm.item("b"), firm.run.turns.get(subject=firm.item("b").id)
    link = reverse("work-item-fork", args=[item.id])
    assert link in owner_client.get(reverse("work-item", args=[item.id])).text
    assert "Title of b" in owner_client.get(link, follow=True).text
    chosen = {"action": "fork", "_selected_action": item.id}
    assert operator_client.post(reverse("admin:company_workitem_changelist"), chosen).url.endswith(turn.id)

    firm.server.requests.clear()
    made = api.post(f"work-items/{item.id}/fork/", {"instruction": "Use a table."}).json()
    firm.run = Run.objects.get(id=made["run"])
    firm.delivered()
    assert len(firm.server.requests) == 3 and firm.item("b").report.summary == "Anew."
    usage = api.get("usage/").json()
    assert [(row["key"], row["judged"]) for row in usage["approvals"]] == [("writer", 3)]
    assert "Use a table." in firm.request("b").last and "Use a table." in firm.request("review b").text
    for name, row in {
        "session": firm.run.session,
        "work-item": firm.item("a"),
        "run-timeline": firm.run,
    }.items():
        assert owner_client.get(reverse(name, args=[row.id])).status_code == 200


def test_a_double_click_forks_once_and_only_for_members(run, owner_client, viewer_client, stranger_client):
    form = reverse("turn-fork", args=[turn_of(run, "synthesis").id])
    assert (viewer_client.post(form, {"once": "1"}).status_code, stranger_client.get(form).status_code) == (
        403,
        404,
    )
    refused = owner_client.post(form, {"instruction": "Keep this.", "model": "nobody:x"})
    assert refused.status_code == 400 and "Keep this." in refused.text and "no provider" in refused.text

    histories = settings.OPC_HOME / "workspaces/.history"
    before = set(histories.iterdir())
    first, again = (owner_client.post(form, {"once": "1"}) for _ in range(2))
    made = Fork.objects.get()
    assert first["Location"] == again["Location"]
    assert {folder.name for folder in set(histories.iterdir()) - before} == {made.session_id}
    rests(made.run)
    assert "Fork from here" not in viewer_client.get(reverse("run-timeline", args=[run.id])).text
    assert (viewer_client.get(first.url).status_code, stranger_client.get(first.url).status_code) == (
        200,
        404,
    )

    rests(fork(made.turn, instruction="A third way.").run)
    assert "A third way." in owner_client.get(first.url).text
    delete_session(session=run.session)
    assert "has been deleted" in owner_client.get(first.url).text


def test_an_operator_forks_in_the_admin(run, operator_client):
    turn = turn_of(run, "synthesis")
    chosen = {"action": "fork", "_selected_action": turn.id}
    form = operator_client.post(reverse("admin:engine_turn_changelist"), chosen).url
    assert turn.id in operator_client.get(form).text
    assert "no provider" in operator_client.post(form, {"source": turn.id, "model": "nobody:x"}).text
    listing = operator_client.post(form, {"source": turn.id, "instruction": "Be brief."}, follow=True)
    assert "Be brief." in listing.text
    made = Fork.objects.get()
    rests(made.run)
    assert "Be brief." in operator_client.get(reverse("admin:engine_fork_change", args=[made.id])).text


def test_a_person_forks_from_the_timeline_and_sees_both_answers(page, live_server, run):
    page.set_viewport_size(PHONE)
    sign_in(page, live_server.url, "owner", then=reverse("run-timeline", args=[run.id]))
    page.get_by_role("link", name="Fork from here").last.click()
    assert_accessible(page)
    page.get_by_label("Another model").fill("openai:other")
    page.get_by_role("button", name="Fork the session").click()
    expect(page.get_by_role("region", name="Fork", exact=True)).to_contain_text("Say <b>no</b>.")
    expect(page.get_by_role("region", name="Original", exact=True)).to_contain_text("Say yes.")
    expect(page.get_by_role("row", name="Spent").get_by_role("cell")).to_have_text(["$3.00", "$2.00"])
    assert_accessible(page)
