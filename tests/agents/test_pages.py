import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from opc_site.agents.models import Agent
from opc_site.agents.services import agents_of, create_agent
from tests.support.browser import PHONE, assert_accessible, sign_in

NEW = "/agents/-/new/"
FORM = {"name": "Tax adviser", "instructions": "Know\r\nthe rules."}


def listed(reply):
    return [agent.slug for agent in reply.context["page"]]


def test_search_matches_every_word_in_any_case(viewer_client):
    assert listed(viewer_client.get("/agents/?q=LEAD+cash")) == ["opc-finance-lead"]
    assert "No agent matches" in viewer_client.get("/agents/?q=%00").text


def test_a_large_pool_is_paged_at_no_more_queries(viewer_client, team, django_assert_max_num_queries):
    with CaptureQueriesContext(connection) as few:
        viewer_client.get("/agents/")
    allowed = len(few)
    Agent.objects.bulk_create(Agent(team=team, slug=f"z{n}", name=f"Z{n:03}") for n in range(250))
    with django_assert_max_num_queries(allowed):
        reply = viewer_client.get("/agents/?q=z&page=2")
    assert listed(reply) == [f"z{n}" for n in range(48, 96)]


def test_a_slug_is_made_from_the_name_and_a_double_click_makes_one(member_client, team):
    field = re.search(r'name="once" value="(.*?)"', member_client.get(NEW).text)[1]
    sent = [{**FORM, "once": field}, {**FORM, "once": field}, FORM, {**FORM, "name": "税务"}]
    slugs = [member_client.post(NEW, form)["Location"].split("/")[2] for form in sent]
    assert slugs == ["tax-adviser", "tax-adviser", "tax-adviser-2", "agent"]
    assert agents_of(team).get(slug="tax-adviser").instructions == "Know\nthe rules."


def test_a_member_is_not_offered_an_owners_tool_and_cannot_send_it(member_client, owner_client):
    assert 'value="fetch_url" disabled' in member_client.get(NEW).text
    assert 'value="fetch_url">' in owner_client.get(NEW).text
    reply = member_client.post(NEW, {**FORM, "tools": ["fetch_url"]})
    assert reply.status_code == 400
    assert "only an owner can give them: fetch_url" in reply.text


def test_the_form_keeps_tools_that_a_member_could_not_give(member_client, scout):
    held = ["fetch_url", "gone__tool"]
    Agent.objects.filter(id=scout.id).update(tools=held)
    assert re.findall(r'value="(\w+)" checked', member_client.get("/agents/scout/edit/").text) == held
    assert member_client.post("/agents/scout/edit/", {**FORM, "tools": held}).status_code == 302


def test_viewers_only_read_and_strangers_find_nothing(viewer_client, stranger_client, scout):
    assert viewer_client.get("/agents/scout/").status_code == 200
    for path in [NEW, "/agents/scout/edit/", "/agents/scout/delete/"]:
        assert viewer_client.post(path, FORM).status_code == 403
    for path in ["/agents/scout/", "/agents/scout/edit/", "/agents/scout/delete/"]:
        assert stranger_client.post(path, FORM).status_code == 404
    assert "scout" not in listed(stranger_client.get("/agents/"))


def test_what_people_write_stays_text(owner_client, team):
    text = '"><b id=x>'
    create_agent(team=team, slug="new", name=text, description=text, instructions=text)
    for path in ["/agents/", f"/agents/?q={text}", "/agents/new/", "/agents/new/edit/"]:
        html = owner_client.get(path).text
        assert "<b id=x>" not in html
        assert "&lt;b id=x&gt;" in html


def test_a_member_creates_finds_edits_and_deletes_an_agent(page, live_server, member):
    sign_in(page, live_server.url, "member", then="/agents/")
    assert_accessible(page)
    page.set_viewport_size(PHONE)
    page.get_by_role("link", name="New agent").click()
    page.get_by_label("Name", exact=True).fill("Tax adviser")
    page.get_by_label("Instructions").fill("Know the rules.")
    page.get_by_label("Model", exact=True).fill("gpt")
    page.check("[value=read_file]")
    page.get_by_role("button", name="Create agent").click()
    page.get_by_text("is not a model's name").wait_for()
    assert_accessible(page)
    page.get_by_label("Model", exact=True).fill("")
    page.get_by_role("button", name="Create agent").click()
    assert page.get_by_role("link", name="Ask this agent").get_attribute("href") == "/?agent=tax-adviser"
    assert_accessible(page)

    page.goto(f"{live_server.url}/agents/")
    page.get_by_label("Search agents").press_sequentially("tax")
    page.get_by_role("link", name="Skeptic").wait_for(state="detached")
    assert page.evaluate("document.activeElement.name") == "q"
    page.get_by_role("link", name="Tax adviser").click()
    page.get_by_role("link", name="Edit").click()
    page.check("[value=write_file]")
    page.get_by_role("button", name="Save changes").click()
    page.get_by_role("button", name="Delete").click()
    assert agents_of(member.team).get(slug="tax-adviser").tools == ["read_file", "write_file"]
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    page.get_by_text("Tax adviser was deleted.").wait_for()
    assert not agents_of(member.team).filter(slug="tax-adviser").exists()
