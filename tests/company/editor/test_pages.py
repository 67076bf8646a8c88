import threading

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from company.editor.reorganizing import change_organization, change_role, read_plan
from company.organizations import organizations_of
from opc_site.agents.models import Agent
from opc_site.engine.models import Session
from tests.support.forms import open_form

ORG = "/organizations/software-team/"
MARKUP = "<img src=x>"


@pytest.fixture
def stored(team):
    return lambda slug="software-team": read_plan(organizations_of(team).get(slug=slug))


@pytest.fixture
def roles(stored):
    return lambda: {role["slug"]: role for role in stored()["roles"]}


def test_an_organization_is_created_duplicated_and_deleted(member_client, stored):
    create = open_form(member_client, "/organizations/-/new/")
    assert (
        create(name="内容团队")["Location"]
        == create(name="内容团队")["Location"]
        == "/organizations/organization/"
    )
    assert [role["agent"] for role in stored("organization")["roles"]] == ["opc-project-lead"]
    for slug in ("software-team-copy", "software-team-copy-2"):
        assert member_client.post(f"{ORG}duplicate/").url == f"/organizations/{slug}/"
        assert stored(slug)["roles"] == stored()["roles"]
    member_client.post(f"{ORG}delete/")
    assert member_client.get(ORG).status_code == 404


def test_a_report_is_added_edited_and_moved(member_client, roles):
    add = open_form(member_client, f"{ORG}roles/tech-lead/add/")
    refused = add(title="Engineer", responsibility="Typed words")
    assert refused.status_code == 400 and "Choose an agent" in refused.text and "Typed words" in refused.text
    add(title="Engineer", agent="opc-generalist", max_parallel=2, may_delegate_to=["tester"])
    assert roles()["engineer-2"] == {
        **{"slug": "engineer-2", "title": "Engineer", "agent": "opc-generalist", "reports_to": "tech-lead"},
        **{"responsibility": "", "max_parallel": 2, "may_delegate_to": ["tester"]},
    }
    edit = open_form(member_client, f"{ORG}roles/engineer-2/")
    edit(reports_to="lead", max_parallel="", may_delegate_to=[], responsibility="One\r\ntwo")
    changed = roles()["engineer-2"]
    assert [
        changed[name] for name in ("reports_to", "max_parallel", "may_delegate_to", "responsibility")
    ] == [*("lead", None, [], "One\ntwo")]
    assert open_form(member_client, f"{ORG}roles/tech-lead/")(reports_to="tester").status_code == 400


def test_a_removed_roles_reports_move_up(member_client, roles):
    assert member_client.post(f"{ORG}roles/lead/remove/").status_code == 400
    member_client.post(f"{ORG}roles/tech-lead/remove/")
    assert roles()["tester"]["reports_to"] == "lead"
    for slug in ("engineer", "writer"):
        member_client.post(f"{ORG}roles/{slug}/remove/")
    assert roles()["lead"]["may_delegate_to"] == []
    member_client.post(f"{ORG}roles/lead/remove/")
    assert [(role["slug"], role["reports_to"]) for role in roles().values()] == [("tester", None)]
    assert member_client.post(f"{ORG}roles/tester/remove/").status_code == 400


def test_forms_that_were_open_together_keep_each_others_edits(member_client, owner_client, stored, roles):
    first, second = (open_form(client, f"{ORG}roles/lead/") for client in (member_client, owner_client))
    other, gone = (open_form(owner_client, f"{ORG}roles/{slug}/") for slug in ("tester", "writer"))
    settings = open_form(owner_client, f"{ORG}settings/")
    first(agent="opc-strategist", may_delegate_to=["tester"])
    second(title="Chief")
    other(title="QA")
    settings(max_reworks=1, ask_when_unverified="on")
    lead = roles()["lead"]
    assert (lead["agent"], lead["may_delegate_to"], lead["title"]) == ("opc-strategist", ["tester"], "Chief")
    assert (roles()["tester"]["title"], stored()["max_reworks"], stored()["ask_when_unverified"]) == (
        "QA",
        1,
        True,
    )
    member_client.post(f"{ORG}roles/writer/remove/")
    late = gone(responsibility="Typed words").text
    assert "This role has been removed" in late and "Typed words" in late


def test_edits_at_the_same_instant_are_all_kept(transactional_db, team, roles):
    organization, slugs = organizations_of(team).get(slug="software-team"), list(roles())
    together = threading.Barrier(len(slugs))

    def retitle(slug):
        together.wait()
        change_role(organization=organization, slug=slug, changes={"title": "New"})
        connection.close()

    threads = [threading.Thread(target=retitle, args=[slug]) for slug in slugs]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert {role["title"] for role in roles().values()} == {"New"}


def test_viewers_only_read_and_another_team_sees_nothing(viewer_client, stranger_client, member_client):
    ours = member_client.post(f"{ORG}duplicate/").url
    for path in ("", "roles/lead/"):
        assert viewer_client.get(ours + path).status_code == 200
        assert stranger_client.get(ours + path).status_code == 404
    for path in (
        "settings/",
        "duplicate/",
        "delete/",
        "roles/lead/",
        "roles/lead/add/",
        "roles/writer/remove/",
    ):
        assert viewer_client.post(ours + path).status_code == 403
        assert stranger_client.post(ours + path).status_code == 404


def test_home_preselects_an_organization_and_gives_it_the_goal(member_client):
    assert 'href="/?organization=software-team"' in member_client.get(ORG).text
    open_form(member_client, "/?organization=software-team")(text="Build it.")
    assert Session.objects.get().engagement.organization.slug == "software-team"


def test_the_largest_organization_costs_no_more_queries_and_text_stays_text(member_client, team):
    def costs():
        counts = []
        for path in ("/organizations/", f"{ORG}?q=img", f"{ORG}roles/lead/", f"{ORG}roles/lead/add/"):
            with CaptureQueriesContext(connection) as queries:
                page = member_client.get(path)
            assert page.status_code == 200 and MARKUP not in page.text
            counts.append(len(queries))
        return counts

    before = costs()
    Agent.objects.bulk_create(
        Agent(team=team, slug=f"a{n}", name=MARKUP, description=MARKUP) for n in range(200)
    )
    slugs = ["lead", *(f"r{n}" for n in range(499))]
    chain = [
        {
            "slug": slug,
            "agent": f"a{n % 200}",
            "reports_to": slugs[n - 1] if n else None,
            "responsibility": MARKUP,
        }
        for n, slug in enumerate(slugs)
    ]
    organization = organizations_of(team).get(slug="software-team")
    change_organization(organization=organization, changes={"name": MARKUP, "roles": chain})
    assert costs() == before
    assert "500 roles at most" in open_form(member_client, f"{ORG}roles/lead/add/")(agent="a1").text
