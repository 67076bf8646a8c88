from playwright.sync_api import expect

from opc_site.llm import services
from tests.llm.calling import KEY, add_provider, opened
from tests.support.browser import PHONE, assert_accessible, sign_in
from tests.support.model_server import fail, say


def test_owner_adds_tests_chooses_and_prices_a_model(page, live_server, owner, team, server):
    server.script = lambda request: say("OK") if request.model == "small" else fail(404, "<b>No</b> such")
    sign_in(page, live_server.url, "owner", then="/settings/models/")
    page.get_by_role("link", name="Add provider").click()
    page.get_by_label("Kind", exact=True).select_option("compatible")
    page.get_by_label("Name", exact=True).fill("ours")
    page.get_by_label("API key").fill(KEY)
    page.get_by_label("Address").fill(server.url)
    page.get_by_role("button", name="Add provider").click()

    for name, words in (("smal", "does not know the model “smal”"), ("small", "ours:small answered in")):
        page.get_by_label("Model", exact=True).fill(name)
        page.get_by_role("button", name="Test").click()
        expect(page.locator("#trial")).to_contain_text(words)
    assert KEY not in page.content()
    assert_accessible(page)
    page.get_by_role("button", name="Use as the team's default").click()

    page.get_by_role("link", name="Add price").click()
    for label, value in (("Model", "ours:small"), ("Input", "0.25"), ("Output", "2")):
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_role("button", name="Save price").click()
    expect(page.get_by_text("$0.25 in and $2.00 out")).to_be_visible()
    page.set_viewport_size(PHONE)
    assert_accessible(page)
    assert opened(team).worst_cost(4_000_000, 0) == 1


def test_error_keeps_what_was_typed_but_never_the_key(owner_client, server, settings):
    settings.OPC_ALLOW_HOSTS = []
    typed = {"kind": "compatible", "slug": "ours", "base_url": server.url, "api_key": KEY, "concurrency": 5}
    page = owner_client.post("/settings/models/new-provider/", typed).text
    assert "OPC_ALLOW_HOSTS" in page and f'value="{server.url}"' in page and KEY not in page


def test_blank_key_stays_until_it_is_removed(owner_client, team, server):
    add_provider(team, server.url)
    typed = {"kind": "compatible", "base_url": server.url, "concurrency": 5, "schema_mode": "True"}
    owner_client.post("/settings/models/providers/ours/", typed)
    assert team.providers.get().has_key and team.providers.get().schema_mode
    owner_client.post("/settings/models/providers/ours/", typed | {"remove_key": "on"})
    assert not team.providers.get().has_key


def test_members_read_and_other_teams_see_nothing(member_client, stranger_client, team, server):
    add_provider(team, server.url, slug="in-house")
    price = services.create_price(team=team, model="in-house:a", input_usd=1, output_usd=1)
    assert "in-house" in member_client.get("/settings/models/").text
    assert "in-house" not in stranger_client.get("/settings/models/").text
    owned = [f"providers/in-house/{end}" for end in ("", "test/", "use/", "delete/")]
    owned += [f"prices/{price.id}/", f"prices/{price.id}/delete/"]
    for path in [*owned, "", "test/", "new-provider/", "new-price/"]:
        assert member_client.post(f"/settings/models/{path}", {"model": "a"}).status_code == 403
    for path in owned:
        assert stranger_client.post(f"/settings/models/{path}", {"model": "a"}).status_code == 404
