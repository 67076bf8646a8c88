from opc_site.agents.services import agents_of

ADMIN = "/admin/agents/agent"
FIELDS = {"name": "New", "instructions": "Think.", "tools": "read_file, fetch_url"}


def test_an_operator_creates_edits_and_deletes_an_agent(operator_client, team):
    added = operator_client.post(
        f"{ADMIN}/add/", {**FIELDS, "team": team.id, "slug": "new", "_continue": "1"}
    )
    agent = agents_of(team).get(slug="new")
    assert "read_file fetch_url" in operator_client.get(added["Location"]).text
    operator_client.post(f"{ADMIN}/{agent.id}/change/", {**FIELDS, "tools": ""})
    operator_client.post(f"{ADMIN}/{agent.id}/delete/", {"post": "yes"})
    agent.refresh_from_db()
    assert (agent.tools, agent.deleted) == ([], True)


def test_what_the_service_refuses_is_a_form_error(operator_client, team, scout):
    added = operator_client.post(f"{ADMIN}/add/", {**FIELDS, "team": team.id, "slug": "scout"})
    assert "already has an agent" in added.text
    changed = operator_client.post(f"{ADMIN}/{scout.id}/change/", {**FIELDS, "tools": "teleport"})
    assert "Unknown tools: teleport" in changed.text
    assert agents_of(team).get(slug="scout").name == "Scout"


def test_a_refused_deletion_says_why(operator_client, team, scout, deletion_refused):
    reply = operator_client.post(f"{ADMIN}/{scout.id}/delete/", {"post": "yes"}, follow=True)
    assert "It is still at work." in reply.text
    assert agents_of(team).filter(slug="scout").exists()
