import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from company.organizations import organizations_of, plan_of, save_organization
from company.staffing.drafts import ProposeOrganization, plan_from
from opc_site.agents.models import Agent
from opc_site.agents.services import delete_agent, update_agent
from opc_site.engine.controls import cancel_run, resume_run, stop_run
from opc_site.engine.models import Run
from opc_site.engine.rewind.forks import fork_session
from tests.cli.terminal import Terminal
from tests.company.staging import audit
from tests.support.api import api_for
from tests.support.model_server import call, fail, say
from tests.support.runs import ask, pending, wait_for
from tests.support.waiting import eventually

DRAFT = call(
    "propose_organization",
    name="Launch crew",
    reason="One writes, and one checks.",
    roles=[
        {"agent": "opc-project-lead", "title": "Lead"},
        {"agent": "opc-researcher", "title": "Author", "responsibility": "Writes the post."},
    ],
)


def recruiter_says(reply):
    return lambda request: reply if "propose_organization" in request.tools else None


@pytest.fixture
def start(api, worker, model_server):
    def start(reply=DRAFT, goal="Announce the launch."):
        model_server.script = recruiter_says(reply)
        session = api.post("sessions/", {"mode": "company"})
        assert (session.status_code, session.json()["organization"]) == (201, None)
        run_id = api.post(f"sessions/{session.json()['id']}/messages/", {"text": goal}).json()["run"]
        return wait_for(Run.objects.get(id=run_id), "waiting")

    return start


def answer(api, run, **body):
    return api.post(f"checkpoints/{pending(run, 'staffing').id}/respond/", body)


def test_a_goal_alone_gets_a_proposal_and_no_work_starts_until_it_is_confirmed(
    start, api, model_server, team
):
    run = start()
    (asked,) = api.get(f"runs/{run.id}/checkpoints/").json()["results"]
    assert (asked["kind"], asked["choices"]) == ("staffing", ["approve", "reject"])
    assert "Author (opc-researcher), reports to Lead" in asked["prompt"] and "fetch_url" in asked["prompt"]
    assert len(model_server.requests) == 1 and not run.work_items.exists()
    assert not organizations_of(team).filter(slug="launch-crew").exists()

    assert answer(api, run, decision="approve", text="Keep it short.").status_code == 200
    pending(run, "delivery_feedback")
    assert api.get(f"sessions/{run.session_id}/").json()["organization"] == "launch-crew"
    assert api.get("organizations/launch-crew/").json()["roles"] == asked["details"]["organization"]["roles"]
    assert "Keep it short." in model_server.requests[1].text
    audit(run)


def test_an_amended_organization_is_used_and_a_faulty_one_changes_nothing(start, api, stranger):
    run = start()
    roles = [{"slug": "solo", "agent": "opc-writer"}]
    for faulty in ({"roles": [{"slug": "a", "agent": "nobody"}]}, {"roles": roles, "name": 3}, {}, "no", 7):
        refused = answer(api, run, decision="approve", organization=faulty)
        assert (refused.status_code, list(refused.json())) == (400, ["organization"])
    assert answer(api_for(stranger), run, decision="approve").status_code == 404
    assert (
        answer(api, run, decision="approve", organization={"slug": "mine", "roles": roles}).status_code == 200
    )
    pending(run, "delivery_feedback")
    assert run.turns.get(kind="intake").agent.slug == "opc-writer"


def test_an_existing_organization_can_take_the_proposals_place(start, api):
    answer(api, run := start(), decision="approve", organization="content-team")
    assert api.get(f"sessions/{run.session_id}/").json()["organization"] == "content-team"


def test_a_rejection_or_a_message_gets_another_draft(start, api, model_server):
    run = start()
    answer(api, run, decision="reject", text="One agent is enough.")
    first = pending(run, "staffing")
    assert "One agent is enough." in model_server.requests[1].text
    ask(run.session, "It must be in French.")
    assert pending(run, "staffing") != first and "in French" in model_server.requests[2].text
    answer(api, run, decision="approve")
    pending(run, "delivery_feedback")
    assert "in French" in model_server.requests[3].text


@pytest.mark.parametrize(
    "reply", [say("No idea."), fail(400), call("propose_organization", roles=[{"agent": "nobody"}])]
)
def test_a_recruiter_that_fails_still_leaves_a_chart_to_amend(start, reply):
    asked = pending(start(reply), "staffing")
    assert "The recruiter made no draft." in asked.prompt
    assert [role["agent"] for role in asked.details["organization"]["roles"]] == ["opc-generalist"]


def test_a_tool_given_after_the_draft_is_shown_before_any_work_starts(start, api, team):
    run = start()
    update_agent(agent=team.agents.get(slug="opc-project-lead"), tools=["run_shell"])
    answer(api, run, decision="approve")
    assert "run_shell" in pending(run, "staffing").prompt and not run.work_items.exists()
    answer(api, run, decision="approve")
    pending(run, "delivery_feedback")


def test_a_run_can_be_stopped_confirmed_resumed_or_cancelled_while_it_is_staffed(start, api):
    stop_run(run=(run := start()), by=None)
    answer(api, run, decision="approve")
    resume_run(run=run, by=None)
    pending(run, "delivery_feedback")
    cancel_run(run=(run := start()), by=None)
    assert api.get(f"runs/{run.id}/").json()["status"] == "cancelled"
    assert api.delete(f"sessions/{run.session_id}/").status_code == 204


def test_a_fork_from_the_recruiter_is_staffed_anew_and_a_later_one_is_not(start, api):
    answer(api, run := start(), decision="approve")
    pending(run, "delivery_feedback")
    theirs = api.get("organizations/launch-crew/").json()
    anew, later = (fork_session(turn=run.turns.get(kind=kind), by=None).run for kind in ("recruit", "intake"))
    assert answer(api, anew, decision="approve").status_code == 200
    for each in (anew, later):
        pending(each, "delivery_feedback")
        audit(each)
    staffed = [api.get(f"sessions/{each.session_id}/").json()["organization"] for each in (run, later, anew)]
    assert staffed[0] == staffed[1] == "launch-crew" != staffed[2]
    assert api.get("organizations/launch-crew/").json() == theirs


def test_an_external_programs_own_tools_are_shown(start, api, team):
    run = start()
    team.agents.filter(slug="opc-project-lead").update(runner="codex")
    answer(api, run, decision="approve")
    assert "those of codex" in pending(run, "staffing").prompt


def test_roles_are_amended_on_the_chart_by_members_only(
    start, api, team, owner_client, viewer_client, stranger_client
):
    run = start()
    base, first = f"/runs/{run.id}/proposal", pending(run, "staffing")
    assert viewer_client.post(f"{base}/author/remove/").status_code == 403
    assert stranger_client.get(f"{base}/author/").status_code == 404
    organizations_of(team).update(deleted=True)
    delete_agent(agent=team.agents.get(slug="opc-researcher"))
    assert "This agent has been deleted" in owner_client.get(f"/sessions/{run.session_id}/").text
    assert answer(api, run, decision="approve").status_code == 400

    owner_client.post(f"{base}/author/", {"title": "Author", "agent": "opc-writer", "reports_to": "lead"})
    owner_client.post(f"{base}/author/add/", {"agent": "opc-editor", "reports_to": "author"})
    owner_client.post(f"{base}/author/remove/")
    assert api.post(f"checkpoints/{first.id}/respond/", {"decision": "approve"}).status_code == 409
    answer(api, run, decision="approve", session_only=True)
    organization = Run.objects.get(id=run.id).session.engagement.organization
    roles = [(role["title"], role["reports_to"]) for role in plan_of(organization)["roles"]]
    assert roles == [("Lead", None), ("Editor", "lead")] and organization.deleted
    assert (
        owner_client.post(f"{base}/lead/add/", {"agent": "opc-editor", "reports_to": "lead"}).status_code
        == 400
    )


def test_prompts_stay_small_with_200_agents_and_170_roles(start, api, team, model_server):
    about = "Knows the practice of field number {} in depth, and gives thorough advice on it. " * 5
    agents = Agent.objects.bulk_create(
        Agent(
            team=team,
            slug=f"field-specialist-{n}",
            name=f"Specialist {n}",
            description=about.format(*[n] * 5),
        )
        for n in range(200)
    )
    Agent.objects.filter(id=agents[160].id).update(description="Keeps bees, and sells honey.")
    roles = [{"slug": each.slug, "agent": each.slug, "reports_to": "boss"} for each in agents[:169]]
    save_organization(
        team=team, plan={"slug": "big", "roles": [{"slug": "boss", "agent": "opc-editor"}, *roles]}
    )

    answer(api, start(goal="Price our honey."), decision="approve", organization="big")
    recruiter, manager = eventually(lambda: model_server.requests[1:] and model_server.requests)
    for request, most in ((recruiter, 8000), (manager, 15_000)):
        assert "field-specialist-160: " in request.text and len(json.dumps(request.body)) < most
    assert all(role["slug"] in manager.text for role in roles)


NAMES = st.sampled_from(["a", "b", "c", "d", "e", "nobody", ""])


@given(st.lists(st.fixed_dictionaries({"agent": NAMES, "title": NAMES, "reports_to": NAMES})))
def test_any_draft_becomes_one_tree(roles):
    agents = {slug: Agent(slug=slug, name="同名") for slug in "abcde"}
    draft = ProposeOrganization(roles=[*roles, {"agent": "a", "reports_to": "b"}])
    top, *others = plan_from(draft, agents=agents, title="Goal")["roles"]
    above = {top["slug"]}
    for role in others:
        assert role["reports_to"] in above and role["slug"] not in above
        above.add(role["slug"])
    assert top["reports_to"] is None and len(above) == len({hire.agent for hire in draft.roles} & set(agents))


def test_opc_run_recruits_and_draws_its_lessons_before_it_exits(site, model_server):
    model_server.script = recruiter_says(DRAFT)
    with Terminal(site, "run", "Announce it.", "--recruit") as terminal:
        assert "Author (opc-researcher)" in terminal.answer("after it: ", "approve")
        assert "Lead is planning" in terminal.answer("after it: ", "revise Shorter.")
        terminal.answer("after it: ", "accept")
        assert terminal.finish() == (0, "Scripted delivery.\n")
    assert "submit_lessons" in model_server.requests[-1].tools
