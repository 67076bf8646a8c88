import pytest
from django.core.exceptions import ValidationError

from opc_site import limits
from opc_site.agents.models import Skill
from opc_site.agents.skills import delete_skill, parse_skill, save_skill, set_skills, write_skill
from opc_site.errors import TooLarge
from tests.support.runs import hire


@pytest.mark.parametrize(
    ("text", "name", "description", "instructions"),
    [
        (
            "---\nname: pdf\ndescription: Use when: a PDF\n---\n\nOpen it.\n",
            "pdf",
            "Use when: a PDF",
            "Open it.",
        ),
        (
            "\ufeff---\r\nname: Brand Voice\r\nlicense: MIT\r\n---\r\nBe plain.",
            "brand-voice",
            "",
            "Be plain.",
        ),
        ("---\nname: 周报\ndescription: >\n  One\n  two\n---\n写周报", "周报", "One two", "写周报"),
        ("# No front matter", "its-folder", "", "# No front matter"),
    ],
)
def test_skill_files_are_read_as_people_type_them(text, name, description, instructions):
    read = parse_skill(text, folder="its-folder")
    assert read == {"name": name, "description": description, "instructions": instructions}
    assert parse_skill(write_skill(Skill(**read))) == read


def test_saving_again_replaces_the_text_and_keeps_the_agents(team):
    agent = hire(team, "writer", model="")
    save_skill(team=team, name="voice", instructions="Old.", agents=[agent])
    skill = save_skill(team=team, name="voice", instructions="New.")
    assert [each.instructions for each in agent.skills.all()] == ["New."]
    assert agent.has_skills
    with pytest.raises(ValidationError, match="already has a skill"):
        save_skill(team=team, name="voice", instructions="Lost.", replace=False)
    assert Skill.objects.get().instructions == "New."

    delete_skill(skill=skill)
    agent.refresh_from_db()
    assert not agent.has_skills


def test_skills_stay_within_their_team_and_their_limit(team, stranger):
    outsider, skill = hire(stranger.team, "spy", model=""), save_skill(team=team, name="a", instructions="A.")
    with pytest.raises(ValidationError, match="this team's agents"):
        save_skill(team=team, name="a", instructions="A.", agents=[outsider])
    with pytest.raises(ValidationError, match="this team's skills"):
        set_skills(agent=outsider, skills=[skill])
    with pytest.raises(TooLarge):
        save_skill(team=team, name="b", instructions="x" * (limits.SKILL_BYTES + 1))
