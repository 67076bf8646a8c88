import pytest

from opc_site import limits
from opc_site.agents.models import Agent
from tests.support.api import api_for

LEAST = {"slug": "new", "instructions": "Think."}


def test_a_slug_and_instructions_make_an_agent_with_no_tools(api):
    reply = api.post("agents/", {**LEAST, "model": None})
    assert reply.status_code == 201
    assert (
        reply.json().items() >= {**LEAST, "name": "new", "model": "", "tools": [], "runner": "native"}.items()
    )
    assert api.get("agents/new/").json() == reply.json()
    assert reply.json() in api.get("agents/").json()["results"]


def test_patch_changes_what_it_names_and_put_replaces_the_rest(api, scout):
    patched = api.patch("agents/scout/", {"model": "openai:x", "tools": ["list_files", "list_files"]}).json()
    assert (patched["name"], patched["model"], patched["tools"]) == ("Scout", "openai:x", ["list_files"])
    assert api.patch("agents/scout/", {}).json() == api.put("agents/scout/", patched).json() == patched
    put = api.put("agents/scout/", {"slug": "scout", "instructions": "Wait."}).json()
    assert (put["name"], put["instructions"], put["model"], put["tools"]) == ("scout", "Wait.", "", [])


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("slug", "scout", "already has"),
        ("slug", "a/b", "valid"),
        ("instructions", " ", "blank"),
        ("model", "gpt", "provider:name"),
        ("fallback_model", "nobody:x", "no provider"),
        ("tools", ["teleport"], "teleport"),
        ("tools", "read_file", "list"),
        ("reasoning_effort", "extreme", "valid choice"),
        ("runner", "unknown", "native"),
    ],
)
def test_a_bad_field_is_named_with_its_cause(api, scout, field, value, cause):
    reply = api.post("agents/", {**LEAST, field: value})
    assert (reply.status_code, list(reply.json())) == (400, [field])
    assert cause in reply.json()[field][0]
    assert api.get("agents/new/").status_code == 404


def test_instructions_have_a_limit(api):
    longest = "x" * limits.INSTRUCTIONS_BYTES
    assert api.post("agents/", {**LEAST, "instructions": longest + "x"}).status_code == 413
    assert api.post("agents/", {**LEAST, "instructions": longest}).status_code == 201


def test_a_slug_never_changes(api, scout):
    assert list(api.patch("agents/scout/", {"slug": "other"}).json()) == ["slug"]


def test_a_model_or_tool_that_has_gone_blocks_no_other_change(api, scout):
    Agent.objects.filter(id=scout.id).update(model="gone:x", tools=["gone__tool"])
    assert api.put("agents/scout/", {**api.get("agents/scout/").json(), "name": "B"}).status_code == 200


def test_only_an_owner_gives_a_tool_above_r1(api, member, scout):
    theirs = api_for(member)
    assert theirs.post("agents/", {**LEAST, "tools": ["fetch_url"]}).status_code == 403
    assert theirs.post("agents/", {**LEAST, "tools": ["read_file", "write_file"]}).status_code == 201
    refused = theirs.patch("agents/scout/", {"tools": ["fetch_url"]})
    assert refused.status_code == 403
    assert "fetch_url" in refused.json()["detail"]
    assert api.patch("agents/scout/", {"tools": ["fetch_url"]}).status_code == 200


def test_a_member_may_keep_or_take_away_what_an_owner_gave(api, member, scout):
    theirs = api_for(member)
    api.patch("agents/scout/", {"tools": ["fetch_url"]})
    assert theirs.patch("agents/scout/", {"tools": ["fetch_url", "read_file"]}).status_code == 200
    assert theirs.patch("agents/scout/", {"tools": []}).status_code == 200
    assert theirs.patch("agents/scout/", {"tools": ["fetch_url"]}).status_code == 403


def test_viewers_only_read(viewer, scout):
    api = api_for(viewer)
    assert api.get("agents/scout/").status_code == 200
    replies = [api.post("agents/", LEAST), api.patch("agents/scout/", {}), api.delete("agents/scout/")]
    assert [reply.status_code for reply in replies] == [403] * 3


def test_another_teams_agent_does_not_exist(stranger, scout):
    api = api_for(stranger)
    for call in (api.get, api.put, api.patch, api.delete):
        theirs = call("agents/scout/")
        assert (theirs.status_code, theirs.content) == (404, call("agents/missing/").content)
    assert "scout" not in api.get("agents/").text
    assert api.post("agents/", {**LEAST, "slug": "scout"}).status_code == 201


def test_deleting_frees_the_slug_and_keeps_the_row(api, scout):
    assert api.delete("agents/scout/").status_code == 204
    assert api.get("agents/scout/").status_code == 404
    assert api.post("agents/", {**LEAST, "slug": "scout"}).status_code == 201
    assert Agent.objects.get(id=scout.id).name == "Scout"


def test_another_app_can_refuse_a_deletion_whole(api, scout, deletion_refused):
    reply = api.delete("agents/scout/")
    assert (reply.status_code, reply.json()) == (409, {"detail": "It is still at work."})
    assert api.get("agents/scout/").json()["description"] == ""
