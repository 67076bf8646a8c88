from playwright.sync_api import expect

from opc_site.agents.models import Agent
from opc_site.engine.saved import saved_settings_of, session_from
from tests.support.browser import assert_accessible, sign_in
from tests.support.runs import hire

FORM = {
    "name": "Launch <review>",
    "manager": "opc-moderator",
    "seats": ["opc-skeptic", "opc-analyst"],
    "dispatch": "all",
    "max_rounds": 3,
    "seat_timeout_seconds": 45,
    "write_policy": "read_only",
    "budget_usd": "2.5",
    "budget_tokens": 9000,
    "max_calls": 12,
}


def test_a_saved_roundtable_starts_sessions_with_its_settings(member_client, team):
    page = member_client.post("/roundtables/new/", FORM, follow=True).text
    assert "Launch &lt;review&gt;" in page
    assert 'href="/?saved=launch-review"' in page
    session = session_from(saved=saved_settings_of(team).get(slug="launch-review"), by=None)
    table = session.roundtable
    assert [seat.agent.slug for seat in table.seats.all()] == FORM["seats"]
    assert (table.dispatch, table.cross_review) == ("all", False)
    assert (table.max_rounds, table.seat_timeout_seconds) == (3, 45)
    assert (session.write_policy, session.budget_usd, session.max_calls) == ("read_only", 2.5, 12)
    member_client.post("/roundtables/new/", FORM)
    assert saved_settings_of(team).filter(slug="launch-review-2").exists()


def test_a_refused_form_keeps_what_was_chosen(member_client, team, stranger):
    hire(stranger.team, "theirs")
    faults = [
        ("max_rounds", {"max_rounds": 101}),
        ("seats", {"seats": [], "manager": ""}),
        ("seats", {"seats": ["opc-editor", "theirs"]}),
        ("manager", {"manager": "theirs"}),
    ]
    for field, fault in faults:
        response = member_client.post("/roundtables/new/", FORM | fault)
        form = response.context["form"]
        assert (response.status_code, list(form.errors)) == (400, [field])
        assert [agent.slug for agent in form.seated()] == [
            s for s in (FORM | fault)["seats"] if s != "theirs"
        ]
    assert not saved_settings_of(team).filter(name=FORM["name"]).exists()


def test_a_roundtable_is_made_the_default_edited_and_deleted(member_client, team):
    member_client.post("/roundtables/design-review/default/")
    member_client.post("/roundtables/design-review/edit/", FORM)
    default = saved_settings_of(team).get(is_default=True)
    assert (default.slug, default.name) == ("design-review", FORM["name"])
    assert 'value="2.5"' in member_client.get("/roundtables/design-review/edit/").text
    member_client.post("/roundtables/design-review/delete/")
    assert not saved_settings_of(team).filter(slug="design-review").exists()


def test_viewers_only_read_and_other_teams_find_nothing(member_client, viewer_client, stranger_client):
    member_client.post("/roundtables/new/", FORM)
    assert "Launch" in viewer_client.get("/roundtables/").text
    assert "Launch" not in stranger_client.get("/roundtables/").text
    assert viewer_client.post("/roundtables/new/", FORM).status_code == 403
    for action in ("edit", "default", "delete"):
        address = f"/roundtables/launch-review/{action}/"
        assert [each.post(address, FORM).status_code for each in (viewer_client, stranger_client)] == [
            403,
            404,
        ]


def test_seats_are_found_among_hundreds_and_put_in_order(page, live_server, team, owner):
    Agent.objects.bulk_create(Agent(team=team, slug=f"expert-{n}", name=f"Expert {n}") for n in range(200))
    sign_in(page, live_server.url, "owner", then="/roundtables/new/")
    page.get_by_label("Name", exact=True).fill("Panel")
    search = page.get_by_label("Add a seat")
    for words in ("expert 173", "opc-editor", "expert-199"):
        search.fill(words)
        search.press("Enter")
    search.fill("opc-skeptic")
    search.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No other agent matches.")).to_be_visible()
    page.get_by_role("group", name="Expert 199").get_by_label("Move up").click()
    page.keyboard.press("Enter")
    page.get_by_role("group", name="Editor").get_by_label("Remove").click()
    assert_accessible(page)
    page.get_by_role("button", name="Create roundtable").click()
    expect(page.get_by_role("heading", name="Panel")).to_be_visible()
    assert saved_settings_of(team).get(slug="panel").settings["seats"] == [
        *("expert-199", "expert-173", "opc-skeptic")
    ]
    assert_accessible(page)
