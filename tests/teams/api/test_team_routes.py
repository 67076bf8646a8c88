from tests.support.api import api_for


def test_owners_rename_the_team(api, member):
    assert api_for(member).patch("team/", {"name": "Mine"}).status_code == 403
    assert api.patch("team/", {"name": "Ours"}).status_code == 200
    assert api_for(member).get("team/").json() == {
        "slug": "acme",
        "name": "Ours",
        "default_model": "",
        "time_zone": "UTC",
    }


def test_everyone_sees_the_members_of_their_own_team(owner, viewer, stranger):
    rows = api_for(viewer).get("members/").json()["results"]
    assert [(row["username"], row["role"]) for row in rows] == [("owner", "owner"), ("viewer", "viewer")]


def test_only_owners_change_roles_and_remove_members(api, member):
    theirs, route = api_for(member), f"members/{member.id}/"
    assert theirs.patch(route, {"role": "owner"}).status_code == 403
    assert theirs.delete(route).status_code == 403
    assert api.patch(route, {"role": "viewer"}).json()["role"] == "viewer"
    assert api.delete(route).status_code == 204
    assert theirs.get("team/").status_code == 401


def test_the_last_owner_stays(api, owner):
    assert api.patch(f"members/{owner.id}/", {"role": "member"}).status_code == 400
    assert api.delete(f"members/{owner.id}/").status_code == 400


def test_another_teams_member_answers_as_one_that_does_not_exist(api, stranger):
    for call in (api.get, api.patch, api.delete):
        theirs, missing = call(f"members/{stranger.id}/"), call("members/missing/")
        assert (theirs.status_code, theirs.content) == (404, missing.content)


def test_a_token_is_shown_once_and_works_until_it_is_revoked(viewer):
    api = api_for(viewer)
    made = api.post("tokens/", {"name": "laptop"}).json()
    assert made["token"] not in api.get("tokens/").text
    api.credentials(HTTP_AUTHORIZATION=f"bearer {made['token']}")
    assert api.delete(f"tokens/{made['id']}/").status_code == 204
    assert api.get("team/").status_code == 401


def test_only_owners_see_other_peoples_tokens(api, member, stranger):
    theirs = api_for(member)
    api_for(stranger)
    tokens = {row["username"]: row["id"] for row in api.get("tokens/").json()["results"]}
    assert list(tokens) == ["owner", "member"]
    assert [row["id"] for row in theirs.get("tokens/").json()["results"]] == [tokens["member"]]
    assert theirs.delete(f"tokens/{tokens['owner']}/").status_code == 404
    assert api.delete(f"tokens/{tokens['member']}/").status_code == 204
