from opc_site.agents.presets import install_presets
from opc_site.agents.services import agents_of, create_agent, delete_agent, update_agent

READS = ["read_file", "list_files", "search_files"]
SLUGS = """
    moderator generalist analyst skeptic strategist architect security-reviewer product-lead
    customer-advocate finance-lead editor project-lead tech-lead engineer tester researcher writer
"""
WRITERS = {"generalist", "editor", "engineer", "tester", "researcher", "writer"}
FROM_AN_OWNER = {"engineer": ["run_shell"], "tester": ["run_shell"], "researcher": ["fetch_url"]}


def test_a_new_team_has_short_presets_with_only_the_tools_that_they_need(team, member, owner):
    presets = {agent.slug.removeprefix("opc-"): agent for agent in agents_of(team)}
    assert sorted(presets) == sorted(SLUGS.split())
    for slug, agent in presets.items():
        assert 60 <= len(agent.instructions.split()) <= 110
        assert agent.description
        assert agent.tools == READS + ["write_file", "edit_file"] * (slug in WRITERS) + FROM_AN_OWNER.get(
            slug, []
        )
        fields = {name: getattr(agent, name) for name in ("name", "description", "instructions", "tools")}
        create_agent(team=team, by=owner if slug in FROM_AN_OWNER else member, slug=slug, **fields)


def test_installing_again_restores_what_is_missing_and_keeps_edits(team, django_assert_num_queries):
    delete_agent(agent=agents_of(team).get(slug="opc-strategist"))
    update_agent(agent=agents_of(team).get(slug="opc-analyst"), name="Ours")
    with django_assert_num_queries(1):
        install_presets(team)
    assert agents_of(team).count() == 17
    assert agents_of(team).get(slug="opc-analyst").name == "Ours"
