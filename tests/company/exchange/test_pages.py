import pytest
from playwright.sync_api import expect

from tests.company.exchange.files import BAKERY, CREW, downloaded, upload, write
from tests.company.exchange.files import page as markdown
from tests.support.browser import PHONE, assert_accessible, sign_in

pytestmark = pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")

ADMIN = "/admin/company/organization/"


def confirming(preview):
    return {"bundle": preview.context["confirm"]["bundle"].value(), "existing": "keep"}


def test_a_folder_is_previewed_and_then_imported(page, live_server, team, member, tmp_path):
    mine = {"opc-writer.md": markdown("Rhyme.", name="opc-writer", description="<b>Poet</b>")}
    folder = write(tmp_path / "all", BAKERY | mine | {f"notes/{n}.md": "é" for n in range(120)})
    sign_in(page, live_server.url, "member", then="/agents/")
    page.get_by_role("link", name="Import").click()
    page.set_viewport_size(PHONE)
    assert_accessible(page)
    page.get_by_label("Choose a folder").set_input_files(folder)

    expect(page.get_by_text("Agents: 3 new, 1 different from the team's.")).to_be_visible(timeout=30_000)
    page.locator("summary", has_text="opc-writer").click()
    expect(page.get_by_text("<b>Poet</b>")).to_be_visible()
    assert_accessible(page)
    assert not team.agents.filter(slug="bakery-head").exists()

    page.get_by_label("Replace the team's").check()
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("heading", name="The Bakery")).to_be_visible()
    assert team.agents.get(slug="opc-writer").instructions == "Rhyme."

    page.get_by_role("link", name="Choose their tools").click()
    page.locator("[name=tools][value=write_file]").check()
    assert_accessible(page)
    page.get_by_role("button", name="Review the changes").click()
    expect(page.get_by_text("(bakery-head)")).to_be_visible()
    assert team.agents.get(slug="bakery-head").tools == []
    page.get_by_role("button", name="Give these tools").click()
    expect(page.get_by_role("heading", name="The Bakery")).to_be_visible()
    assert team.agents.get(slug="bakery-head").tools == ["write_file"]


def test_a_refused_upload_says_why(member_client):
    reply = member_client.post("/agents/-/import/", {"file": upload("a:\n\tb: c")})
    assert reply.status_code == 400 and b"agents.yaml: Line 2" in reply.content
    assert b"Choose a file" in member_client.post("/agents/-/import/").content


def test_a_preview_is_confirmed_only_by_a_member_of_its_team(member_client, viewer_client, stranger_client):
    form = confirming(member_client.post("/agents/-/import/", {"file": upload(CREW)}))
    assert viewer_client.post("/agents/-/import/confirm/", form).status_code == 403
    assert stranger_client.post("/agents/-/import/confirm/", form).status_code == 400
    assert member_client.post("/agents/-/import/confirm/", form).url == "/agents/"

    assert "Naysayer" in downloaded(viewer_client.get("/agents/no/export/"))
    assert stranger_client.get("/agents/no/export/").status_code == 404
    assert "Naysayer" not in downloaded(stranger_client.get("/agents/-/export/all/"))
    assert "opc-editor" in downloaded(viewer_client.get("/organizations/content-team/export/"))


def test_an_operator_imports_and_exports_in_the_admin(operator_client, owner_client, stranger):
    team, route = stranger.team, f"{ADMIN}exchange/"
    assert route.encode() in operator_client.get("/admin/agents/agent/").content
    assert owner_client.get(route).status_code == 302

    preview = operator_client.post(route, {"team": team.id, "step": "preview", "file": upload(BAKERY)})
    assert b"bakery-head" in preview.content and not team.organizations.filter(slug="bakery").exists()
    assert (
        operator_client.post(route, {"team": team.id, "step": "import", **confirming(preview)}).url == ADMIN
    )

    assert "bakery-head" in downloaded(operator_client.post(route, {"team": team.id, "step": "export"}))
    action = {"action": "export", "_selected_action": team.organizations.get(slug="bakery").id}
    exported = downloaded(operator_client.post(ADMIN, action))
    assert "kneading" in exported and "opc-analyst" not in exported
