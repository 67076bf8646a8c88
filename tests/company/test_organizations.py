import pytest
from django.core.exceptions import ValidationError

from company.models import Chart
from company.organizations import delete_organization, organizations_of, plan_of, save_organization
from opc_site.agents.services import delete_agent
from opc_site.engine.sessions import create_session
from opc_site.errors import Conflict
from tests.support.company import organize
from tests.support.runs import ask, hire


def role(slug, reports_to=None, **fields):
    return {"slug": slug, "agent": "one", "reports_to": reports_to, **fields}


def save(team, roles, **fields):
    hire(team, "one")
    return save_organization(team=team, plan={"slug": "org", "roles": roles, **fields})


def test_unusable_charts_are_refused_with_the_reason(team, stranger):
    hire(stranger.team, "theirs")
    for reason, roles in {
        "at least 1": [],
        "same slug: a": [role("a"), role("a", "a")],
        "no agent named theirs": [role("a", agent="theirs")],
        "no role named z": [role("a"), role("b", "z")],
        "no role named y": [role("a", may_delegate_to=["y"])],
        "circle": [role("a"), role("b", "c"), role("c", "b")],
        "these all do: a, b": [role("a"), role("b")],
        "1.max_parallel": [role("a"), role("b", "a", max_parallel=0)],
    }.items():
        with pytest.raises(ValidationError, match=reason):
            save(team, roles)
    assert not organizations_of(team).filter(slug="org")


def test_five_hundred_roles_are_accepted_and_one_more_is_refused(team):
    roles = [role("r0"), *(role(f"r{n + 1}", f"r{n}") for n in range(500))]
    with pytest.raises(ValidationError, match="at most 500"):
        save(team, roles)
    assert save(team, roles[:500]).chart.roles.count() == 500


def test_slug_is_taken_until_its_organization_is_deleted(team):
    first = save(team, [role("a")], name="A\x00")
    with pytest.raises(ValidationError, match="already has"):
        save(team, [role("a")])
    delete_organization(organization=first)
    with pytest.raises(ValidationError, match="no organization named org"):
        create_session(team=team, by=None, mode="company", settings={"organization": "org"})
    assert save(team, [role("a")]) != first


def test_run_keeps_the_chart_that_it_started_with_and_unused_charts_go(team, company):
    run = ask(company())
    organization = organizations_of(team).get(slug="org")
    plan = plan_of(organization) | {"max_reworks": 1}
    assert plan_of(save_organization(team=team, plan=plan, replacing=organization)) == plan
    assert run.boards.get().chart.max_reworks == 5
    charts = Chart.objects.count()
    save_organization(team=team, plan=plan, replacing=organization)
    assert Chart.objects.count() == charts


def test_agent_with_a_role_cannot_be_deleted(team):
    organization = organize(team)
    with pytest.raises(Conflict, match="has a role in org"):
        delete_agent(agent=hire(team, "writer"))
    delete_organization(organization=organization)
    delete_agent(agent=hire(team, "writer"))
