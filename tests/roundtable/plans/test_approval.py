"""A person's say on a plan: approval, rejection and planning again."""

from opc_site.cli.run import asking
from opc_site.engine.controls import cancel_run
from tests.engine.rewind.forking import fork, turn_of
from tests.engine.scripting import decide
from tests.roundtable.plans.provider import mutation, plan, reading
from tests.roundtable.plans.scripting import reaches, settles
from tests.support.api import api_for
from tests.support.runs import pending

WAITS, DONE = "awaiting_approval", "succeeded"


def respond(api, run, **body):
    return api.post(f"checkpoints/{pending(run, 'plan_approval').id}/respond/", body)


def test_mutations_are_approved_by_task_by_group_or_all_at_once(start, wiki, api, model_server):
    grouped = [mutation(key, groupId="g") for key in "bc"]
    run = start(plan(reading("r"), mutation("a"), *grouped, mutation("d"), groups=["g"]))
    assert settles(run, "waiting") == {"r": DONE, **dict.fromkeys("abcd", WAITS)}

    for scope in ({"tasks": ["ghost"]}, {"tasks": []}, {"group": "ghost"}, {"group": "g", "tasks": ["a"]}):
        assert respond(api, run, decision="approve", **scope).status_code == 400
    assert respond(api, run, decision="approve", tasks=["a"]).status_code == 200
    assert settles(run, "waiting") == {**dict.fromkeys("ra", DONE), **dict.fromkeys("bcd", WAITS)}
    respond(api, run, decision="approve", group="g")
    assert settles(run, "waiting") == {**dict.fromkeys("rabc", DONE), "d": WAITS}
    assert (set(wiki.executed), len(model_server.requests)) == (set("rabc"), 1)
    respond(api, run, decision="approve")
    assert settles(run) == dict.fromkeys("rabcd", DONE)


def test_a_terminal_decides_a_part_and_refuses_a_mistyped_one(start, monkeypatch):
    typed = ["approve grup=g", "1 group=g", "reject tasks=b, c"]
    monkeypatch.setattr("opc_site.cli.run.asking._read", lambda prompt: typed.pop(0))
    run = start(plan(mutation("a", groupId="g"), *map(mutation, "bcd"), groups=["g"]))
    while typed:
        asking.ask(pending(run, "plan_approval"))
    assert settles(run, "waiting") == {"a": DONE, "b": "cancelled", "c": "cancelled", "d": WAITS}


def test_a_fork_from_before_the_plan_needs_its_own_approval(start, wiki):
    run = start(plan(mutation("a")))
    decide(run, "plan_approval", "approve")
    settles(run)
    assert settles(fork(turn_of(run, "plan_report")).run) == {"a": DONE}
    assert settles(fork(turn_of(run, "dispatch")).run, "waiting") == {"a": WAITS}
    assert wiki.executed == {"a": 1}


def test_a_rejected_task_never_runs_and_its_dependants_are_skipped(start, wiki, model_server):
    run = start(plan(mutation("a"), mutation("b", "a"), mutation("c")))
    decide(run, "plan_approval", "reject", "Too risky.", tasks=["a"])
    decide(run, "plan_approval", "approve")
    assert settles(run) == {"a": "cancelled", "b": "skipped", "c": DONE}
    assert wiki.executed == {"c": 1}
    assert "Too risky." in model_server.requests[-1].last


def test_only_its_own_setting_approves_a_plan_automatically(start):
    assert settles(start(plan(mutation("a")), write_policy="auto"), "waiting") == {"a": WAITS}
    assert settles(start(plan(mutation("a")), auto_approve_plans=True)) == {"a": DONE}


def test_planning_again_keeps_finished_tasks_and_needs_new_approval(start, wiki, api):
    run = start(plan(mutation("a"), mutation("b", "c"), mutation("c")))
    decide(run, "plan_approval", "approve", tasks=["a", "b"])
    assert settles(run, "waiting") == {"a": DONE, "b": "pending", "c": WAITS}
    seen = pending(run, "plan_approval")

    wiki.plan = plan(mutation("a"), mutation("b", "a"))
    assert api.post(f"runs/{run.id}/replan/", {"text": "Leave c out."}).status_code == 200
    assert settles(run, "waiting") == {"a": DONE, "b": WAITS}
    assert api.post(f"checkpoints/{seen.id}/respond/", {"decision": "approve"}).status_code == 409
    assert wiki.asked("agent_plan")[-1]["objective"].endswith("Leave c out.")

    decide(run, "plan_approval", "approve")
    assert settles(run) == {"a": DONE, "b": DONE}
    assert wiki.executed == {"a": 1, "b": 1}


def test_a_failure_is_planned_again_only_when_a_person_asks(start, wiki, api):
    wiki.statuses["b"] = "failed"
    run = start(plan(reading("a"), reading("b")))
    assert settles(run) == {"a": DONE, "b": "failed"}
    assert len(wiki.asked("agent_plan")) == 1

    wiki.plan = plan()
    api.post(f"runs/{run.id}/replan/")
    assert settles(run) == {"a": DONE, "b": "failed"}
    wiki.plan = plan(reading("c"))
    api.post(f"runs/{run.id}/replan/")
    assert settles(run) == {"a": DONE, "c": DONE}
    assert not run.partial_failure


def test_who_may_plan_again_and_when(start, wiki, api, viewer, stranger):
    wiki.hold("a")
    run = start(plan(reading("a")))
    reaches(run, a="running")
    path = f"runs/{run.id}/replan/"
    assert api_for(viewer).post(path).status_code == 403
    assert api_for(stranger).post(path).status_code == 404
    assert api_for(stranger).get(f"runs/{run.id}/tasks/").status_code == 404
    assert api.post(path).status_code == 409
    cancel_run(run=run, by=None)
    settles(run, "cancelled")
    assert api.post(path).status_code == 409


def test_the_admin_approves_rejects_and_plans_again(start, operator_client):
    def act(model, action, row):
        path = f"/admin/plans/{model}/"
        assert operator_client.get(f"{path}{row.id}/change/").status_code == 200
        assert operator_client.post(path, {"action": action, "_selected_action": row.id}, follow=True)

    run = start(plan(mutation("a", groupId="g"), mutation("b"), mutation("c"), groups=["g"]))
    settles(run, "waiting")
    act("group", "approve", run.task_groups.get())
    act("task", "reject", run.tasks.get(key="b"))
    assert settles(run, "waiting") == {"a": DONE, "b": "cancelled", "c": WAITS}
    act("plan", "plan_again", run.plans.get())
    assert settles(run, "waiting") == {"a": DONE, "b": WAITS, "c": WAITS}
