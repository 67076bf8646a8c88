from opc_site.agents.skills import save_skill
from opc_site.knowledge.services import create_note
from opc_site.ui.markdown import markdown
from tests.engine.scripting import alone, asked, play, rests, results_in
from tests.support.model_server import call
from tests.support.runs import hire


def test_an_agent_finds_its_teams_passages_with_links_to_cite(
    worker, roundtable, team, stranger, model_server
):
    note = create_note(team=team, title="Terms [2027]", text="# Refunds\nWithin 30 days.")
    create_note(team=stranger.team, title="Theirs", text="Refunds never. Zebra.")
    play(model_server, solo=[call("search_knowledge", query=query) for query in ("refund", "zebra")])
    rests(alone(roundtable, team, "search_knowledge"))

    hit, miss = results_in(asked(model_server, "solo")[-1])
    assert "Within 30 days." in hit
    assert f'<a href="{note.url}?passage=1"' in markdown(hit)
    assert ">Terms [2027], Refunds</a>" in markdown(hit)
    assert "Nothing matches" in miss
    assert "Terms" in miss
    assert "Theirs" not in hit + miss
    assert "href" not in markdown(f"[x]({note.url}delete/)")


def test_an_agent_sees_the_names_of_its_skills_and_loads_one(worker, roundtable, team, model_server):
    long = "START" + "字" * 15_000 + "END"
    save_skill(
        team=team, name="voice", description="For all copy", instructions=long, agents=[hire(team, "solo")]
    )
    save_skill(team=team, name="payroll", instructions="Not for it.")
    loads = [{"name": "voice"}, {"name": "voice", "part": 2}, {"name": "payroll"}]
    play(model_server, solo=[call("load_skill", **each) for each in loads])
    rests(alone(roundtable, team))

    first, *_, last = asked(model_server, "solo")
    assert "voice: For all copy" in str(first.body)
    assert not any(word in str(first.body) for word in ("START", "payroll", "search_knowledge"))
    start, end, refusal = results_in(last)
    assert start.partition("\n[Part 1 of 2")[0] + end == long
    assert "You have: voice." in refusal
