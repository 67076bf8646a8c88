import pytest
import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from opc_site.agents.services import create_agent, update_agent
from tests.company.exchange.files import BAKERY, STUDIO, downloaded, send
from tests.support.api import api_for

pytestmark = pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")


def test_an_export_imports_to_the_same_thing_in_another_team(api, team, stranger):
    send(api, BAKERY | {"org.yaml": STUDIO})
    update_agent(agent=team.agents.get(slug="bakery-head"), model="openai:gpt-5", reasoning_effort="high")
    api.patch("organizations/bakery/", {"max_reworks": 0, "ask_when_unverified": True})
    route, other = "export/?organization=bakery&organization=studio", api_for(stranger)
    assert other.get(route).status_code == 400

    exported = downloaded(api.get(route))
    assert send(other, exported)["warnings"] == []
    assert downloaded(other.get(route)) == exported
    assert other.get("organizations/bakery/").json() == api.get("organizations/bakery/").json()
    assert stranger.team.agents.get(slug="bakery-baker").skills.get().name == "kneading"


def test_a_whole_team_imports_into_itself_with_nothing_to_say(api):
    report = send(api, downloaded(api.get("export/")))
    assert "opc-analyst" in report["agents"] and "content-team" in report["organizations"]
    assert report["warnings"] == []


def test_an_export_has_no_key_and_its_import_grants_no_tool_or_program(api, team, stranger):
    added = api.post("providers/", {"slug": "ours", "kind": "openai", "api_key": "sk-hidden"})
    assert added.status_code == 201, added.content
    assert team.providers.get().encrypted_key
    create_agent(team=team, slug="a", instructions="x", tools=["read_file"], runner="codex", model="ours:m")
    exported = downloaded(api.get("export/?agent=a"))
    assert yaml.safe_load(exported)["agents"][0]["tools"] == ["read_file"]
    assert "sk-hidden" not in exported

    assert len(send(api_for(stranger), exported)["warnings"]) == 3
    copy = stranger.team.agents.get(slug="a")
    assert (copy.tools, copy.runner, copy.model) == ([], "native", "")


@settings(max_examples=10, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(max_size=100).filter(str.strip))
@example(text="null")
@example(text="a \n\tb\x85c\u2028d\re\n---\n🧠 #1: \ufeff")
@example(text="a\n\tb\n  c\n\n\n---\n🧠")
def test_any_text_survives_an_export(api, team, text):
    agent = update_agent(agent=team.agents.get(slug="opc-writer"), name=text, instructions=text)
    exported, before = downloaded(api.get("export/?agent=opc-writer")), (agent.name, agent.instructions)
    update_agent(agent=agent, name="Other", instructions="Other")
    send(api, exported, existing="replace")
    agent.refresh_from_db()
    assert (agent.name, agent.instructions) == before
