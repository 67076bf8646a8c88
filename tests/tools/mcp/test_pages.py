from playwright.sync_api import expect

from opc_site.tools.models import McpServer
from tests.support.browser import PHONE, assert_accessible, sign_in

SECRET = "hunter2-hunter2"
PAGES = "/settings/mcp-servers/"
TIMEOUTS = {"startup_timeout_seconds": 30, "call_timeout_seconds": 30}


def test_an_owner_adds_rates_and_deletes_a_server(page, live_server, owner, sample_url):
    sign_in(page, live_server.url, "owner", then=PAGES)
    page.get_by_role("link", name="Add by URL").click()
    page.get_by_label("Name").fill("sample")
    page.get_by_label("URL").fill(sample_url)
    page.get_by_label("Secret headers").fill(f"Authorization: Bearer {SECRET}\n")
    page.get_by_role("button", name="Save and connect").click()
    expect(page.get_by_text("Connected", exact=True)).to_be_visible()

    page.get_by_label("Risk of sample__echo").select_option("0")
    page.get_by_role("button", name="Save ratings").click()
    expect(page.get_by_text("Ratings saved.")).to_be_visible()
    server = McpServer.objects.get()
    assert server.secret_names == ["Authorization"]
    assert list(server.tools.exclude(risk=None).values_list("name", "risk")) == [("echo", 0)]
    page.set_viewport_size(PHONE)
    assert_accessible(page)

    page.reload()
    page.get_by_role("button", name="Delete server").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete server").click()
    expect(page.get_by_text("No MCP servers yet")).to_be_visible()


def test_pages_never_show_a_secret_and_keep_it_with_its_address(owner_client, register, dead_url):
    register(url=dead_url, headers={"X-Key": SECRET})
    edit, form = f"{PAGES}sample/edit/", {"url": dead_url, **TIMEOUTS}
    assert "No connection" in owner_client.get(f"{PAGES}sample/").text
    for path in (PAGES, f"{PAGES}sample/", edit):
        assert SECRET not in owner_client.get(path).text
    mistyped = owner_client.post(edit, form | {"headers": SECRET})
    assert "one to a line" in mistyped.text and SECRET not in mistyped.text

    assert owner_client.post(edit, form).status_code == 302
    assert "Enter X-Key again" in owner_client.post(edit, form | {"url": f"{dead_url}2"}).text
    assert owner_client.post(edit, form | {"url": f"{dead_url}2", "remove_secrets": "on"}).status_code == 302
    assert McpServer.objects.get().secrets == ""


def test_only_an_operator_uses_the_command_form(owner_client, operator_client):
    form = {"slug": "local", "command": "echo '<b>two words</b>'", "env": "A=b=c\r\n", **TIMEOUTS}
    assert owner_client.post(f"{PAGES}_new/?command", form).status_code == 403
    owner_client.post(f"{PAGES}_new/", form)
    assert not McpServer.objects.exists()

    shown = operator_client.post(f"{PAGES}_new/?command", form, follow=True)
    assert "&lt;b&gt;two words" in shown.text
    assert McpServer.objects.get().command == ["echo", "<b>two words</b>"]
    for action in ("edit", "delete"):
        assert owner_client.post(f"{PAGES}local/{action}/", form).status_code == 403


def test_the_pages_are_for_the_teams_owners(register, dead_url, member_client, stranger_client):
    register(url=dead_url)
    for path in ("sample/", "sample/edit/", "sample/refresh/", "sample/delete/"):
        assert member_client.post(PAGES + path).status_code == 403
        assert stranger_client.post(PAGES + path).status_code == 404
    assert dead_url not in stranger_client.get(PAGES).text


def test_the_admin_goes_through_the_same_rules(operator_client, team, sample_url, tools_of):
    admin, form = (
        "/admin/tools/mcpserver/",
        {"slug": "sample", "team": team.id, "url": sample_url, **TIMEOUTS},
    )
    assert "single underscores" in operator_client.post(f"{admin}add/", form | {"slug": "a__b"}).text
    assert operator_client.post(f"{admin}add/", form | {"headers": f"X-Key: {SECRET}"}).status_code == 302
    server = McpServer.objects.get()
    change = f"{admin}{server.id}/change/"
    shown = operator_client.get(change).text
    assert sample_url in shown and SECRET not in shown and server.secrets not in shown
    assert "Enter X-Key again" in operator_client.post(change, form | {"url": f"{sample_url}2"}).text
    assert operator_client.post(change, form | {"trusted": "on"}).status_code == 302

    operator_client.post(f"/admin/tools/mcptool/{server.tools.get(name='big').id}/change/", {"risk": 1})
    tools = tools_of("sample__*")
    assert (tools["sample__echo"].risk, tools["sample__big"].risk) == (0, 1)
    operator_client.post(f"{admin}{server.id}/delete/", {"post": "yes"})
    assert not McpServer.objects.exists()
