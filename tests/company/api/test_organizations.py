import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.api import api_for
from tests.support.company import organize

BOSS = {"slug": "boss", "agent": "opc-project-lead", "reports_to": None}
HAND = {"slug": "hand", "agent": "opc-writer", "reports_to": "boss"}
PLAN = {"slug": "pair", "roles": [BOSS, HAND]}


def test_an_organization_is_created_changed_replaced_and_deleted(api):
    created = api.post("organizations/", PLAN | {"max_reworks": 2})
    assert created.status_code == 201
    assert created.json() == api.get("organizations/pair/").json()
    assert [(role["title"], role["reports_to"]) for role in created.json()["roles"]] == [
        ("Project lead", None),
        ("Writer", "boss"),
    ]
    assert list(api.post("organizations/", PLAN).json()) == ["slug"]
    assert api.patch("organizations/pair/", {"name": "Pair"}).json() == created.json() | {"name": "Pair"}
    assert list(api.patch("organizations/pair/", {"slug": "other"}).json()) == ["slug"]
    replaced = api.put("organizations/pair/", {"roles": [BOSS]}).json()
    assert (replaced["name"], replaced["max_reworks"], len(replaced["roles"])) == ("pair", 5, 1)

    session = api.post("sessions/", {"mode": "company", "organization": "pair"}).json()
    assert api.delete("organizations/pair/").status_code == 204
    assert api.get("organizations/pair/").status_code == 404
    assert api.get(f"sessions/{session['id']}/").json()["organization"] == "pair"
    assert api.post("organizations/", PLAN).status_code == 201


def test_bad_roles_are_refused_with_the_cause(api):
    for roles, words in [
        ([], "at least 1"),
        ([BOSS, BOSS], "same slug"),
        ([BOSS, HAND | {"agent": "nobody"}], "no agent named nobody"),
        ([BOSS, HAND | {"reports_to": "hand"}], "circle"),
        ([BOSS, HAND | {"reports_to": None}], "Only the final decider"),
        ([BOSS, *(HAND | {"slug": f"r{n}"} for n in range(500))], "at most 500"),
    ]:
        for response in (
            api.post("organizations/", PLAN | {"roles": roles}),
            api.patch("organizations/content-team/", {"roles": roles}),
        ):
            assert response.status_code == 400 and words in response.json()["roles"][0]


@pytest.mark.parametrize("method", ["get", "put", "patch", "delete"])
def test_a_viewer_only_reads_and_another_team_sees_nothing(team, viewer, stranger, method):
    organize(team, slug="ours")
    assert api_for(viewer).generic(method, "organizations/ours/").status_code == (
        200 if method == "get" else 403
    )
    theirs, nobodys = (
        api_for(stranger).generic(method, f"organizations/{slug}/") for slug in ("ours", "none")
    )
    assert (theirs.status_code, theirs.content) == (404, nobodys.content)


def test_a_longer_list_costs_no_more_queries(api, team):
    def cost():
        with CaptureQueriesContext(connection) as queries:
            assert api.get("organizations/").status_code == 200
        return len(queries)

    cost()
    before = cost()
    organize(team)
    assert cost() == before
