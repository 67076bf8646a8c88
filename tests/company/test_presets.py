import pytest

from company.organizations import organizations_of
from opc_site.engine.sessions import create_session
from tests.support.company import piece
from tests.support.model_server import call
from tests.support.runs import ask, pending


def test_a_new_team_has_small_organizations_in_which_nobody_reviews_their_own_work(team):
    organizations = organizations_of(team).order_by("slug")
    assert [each.slug for each in organizations] == ["content-team", "research-studio", "software-team"]
    for organization in organizations:
        roles = list(organization.chart.roles.all())
        assert 3 <= len(roles) == len({role.agent_id for role in roles}) <= 6
        for role in roles:
            assert "read_file" in role.agent.tools
            assert 0 < len(role.title + role.responsibility) < 290


@pytest.mark.usefixtures("worker")
def test_the_software_team_delivers_through_three_levels(team, model_server):
    def script(request):
        if "delegate_work" in request.tools and len(request.messages) == 1:
            if "Your item" not in request.last:
                return call("delegate_work", items=[piece("build", "tech-lead")])
            return call("delegate_work", items=[piece("code", "engineer"), piece("test", "tester")])

    model_server.script = script
    run = ask(create_session(team=team, by=None, mode="company", settings={"organization": "software-team"}))
    pending(run, "delivery_feedback")
    assert set(run.review_cards.values_list("work_item__key", "reviewer", "outcome")) == {
        ("code", "tech-lead", "approved"),
        ("test", "tech-lead", "approved"),
        ("build", "lead", "approved"),
    }
