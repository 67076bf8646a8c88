from tests.company.exchange.files import CREW, upload
from tests.company.exchange.test_pages import confirming
from tests.support.api import api_for

PAGE = "/agents/-/tools/"


def tools(team):
    return dict(team.agents.values_list("slug", "tools"))


def test_after_an_import_its_agents_are_offered_tools_and_get_them_once_confirmed(member_client, team):
    before = tools(team)
    form = confirming(member_client.post("/agents/-/import/", {"file": upload(CREW)}))
    assert f"{PAGE}?imported" in member_client.post("/agents/-/import/confirm/", form, follow=True).text
    assert f"{PAGE}?imported" not in member_client.get("/agents/").text
    new = tools(team).keys() - before.keys()
    assert member_client.get(f"{PAGE}?imported").context["form"].chosen == new

    chosen = {"agents": list(new), "tools": ["read_file"]}
    assert f"{len(new)} agents gain it" in member_client.post(PAGE, chosen | {"step": "review"}).text
    assert tools(team) == before | {slug: [] for slug in new}
    member_client.post(PAGE, chosen | {"step": "confirm"})
    assert tools(team) == before | {slug: ["read_file"] for slug in new}


def test_tools_are_given_to_all_or_none_and_within_the_givers_role(
    api, team, member, viewer, stranger, member_client
):
    api.post("agents/", {"slug": "new", "instructions": "Work.", "tools": ["list_files"]})
    before, body = tools(team), {"agents": ["opc-writer", "new"], "tools": ["run_shell", "list_files"]}
    assert api_for(member).post("tool-grants/", body).status_code == 403
    assert member_client.post(PAGE, body | {"step": "confirm"}).status_code == 403
    assert api_for(viewer).post("tool-grants/", body | {"tools": ["read_file"]}).status_code == 403
    assert "no agent named" in api_for(stranger).post("tool-grants/", body).text
    for revoke in (False, True):
        assert "Unknown tools" in api.post("tool-grants/", body | {"tools": ["shell"], "revoke": revoke}).text
    tried = api.post("tool-grants/", body | {"dry_run": True}).json()
    assert tools(team) == before

    assert api.post("tool-grants/", body).json() == tried
    assert (
        tried["changed"]["run_shell"] == ["new", "opc-writer"] and "new" not in tried["changed"]["list_files"]
    )
    assert tools(team)["new"] == ["list_files", "run_shell"]
    api_for(member).post("tool-grants/", body | {"tools": ["run_shell"], "revoke": True})
    assert tools(team)["new"] == ["list_files"] and "run_shell" not in tools(team)["opc-writer"]


def test_the_admin_gives_tools_to_an_organizations_agents(operator_client, team):
    route = "/admin/company/organization/"
    action = {"action": "give_tools", "_selected_action": team.organizations.get(slug="content-team").id}
    staff = operator_client.post(route, action).context["form"].chosen
    operator_client.post(route, action | {"step": "confirm", "agents": list(staff), "tools": ["run_shell"]})
    assert "opc-editor" in staff and all("run_shell" in tools(team)[slug] for slug in staff)
