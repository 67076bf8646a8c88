"""A fork from any finished turn of any run comes to the same end, and pays only for what it does again.

The model's reply depends only on the seed and on the thread, so a fork that changes nothing must make exactly
the calls that it did not reuse. `OPC_TEST_EXAMPLES=30` runs it for long.
"""

import os
import random
import re

import pytest
from django.db.models import Sum

from opc_site.engine.models import Call, TeamBudget
from opc_site.engine.steering import respond
from tests.company import staging
from tests.company.staging import DEEP, REJECT, delegate, needs, scene_of, usual
from tests.engine import scripting
from tests.engine.rewind.forking import everything, files, fork
from tests.engine.scripting import found, plan, write
from tests.support.company import piece
from tests.support.model_server import call, say
from tests.support.runs import ask, hire
from tests.support.waiting import eventually

FIRST = int(os.environ.get("OPC_TEST_SEED", 1))
SEEDS = range(FIRST, FIRST + int(os.environ.get("OPC_TEST_EXAMPLES", 1)))
YES = {"approval": "approve", "question": "", "delivery_feedback": "accept"}


def replies_in(request):
    return sum(message["role"] == "assistant" for message in request.messages)


def finish(run):
    def is_done():
        for checkpoint in run.checkpoints.filter(status="pending"):
            respond(checkpoint=checkpoint, by=None, decision=YES[checkpoint.kind], text="Like so.")
        run.refresh_from_db()
        return not run.is_live

    eventually(is_done, what="the run to end")
    assert run.status == "completed", run.error
    return run


def fork_everywhere(run, server, audit):
    before, paid = everything(run.session_id), run.calls.count()
    ledger = sorted(run.actions.values_list("tool", "status"))
    for turn in run.turns.order_by("seq"):
        asked = len(server.requests)
        audit((made := fork(turn)).run)
        audit(again := finish(made.run))
        assert 0 < len(server.requests) - asked == again.calls.count() == paid - made.reused_calls, turn
        assert (again.answer, files(again.session_id)) == (run.answer, before[1]), turn
        assert sorted(again.actions.values_list("tool", "status")) == ledger, turn
        assert again.turns.count() == run.turns.count(), turn
    assert made.reused_calls == paid - turn.calls.count()
    assert everything(run.session_id) == before

    assert Call.objects.count() == len(server.requests)
    used = Call.objects.aggregate(all=Sum("input_tokens") + Sum("output_tokens"))["all"]
    assert TeamBudget.objects.get(team=run.team).spent_tokens == used
    return again


@pytest.mark.parametrize("seed", SEEDS)
def test_a_roundtable_forks_at_every_turn(worker, roundtable, team, model_server, seed):
    mode = random.Random(seed).choice(["parallel", "chain", "group_chat"])

    def script(request):
        chance, step = random.Random(f"{seed} {request.model}"), replies_in(request)
        if "dispatch" in request.tools:
            return plan(mode, *"abc")
        if "submit_findings" not in request.tools:
            return None
        proposal = {
            "text": "Save it.",
            "tool": "write_file",
            "arguments": {"path": "kept.md", "content": "x"},
        }
        steps = [write(f"{request.model}{number}.md") for number in range(chance.randint(0, 2))]
        steps += [found("First.", proposed_actions=[proposal] if request.model == "b" else [])]
        return steps[step] if step < len(steps) else found("Last.", done=True)

    model_server.script = script
    for seat in "abc":
        hire(team, seat, tools=["write_file"])
    run = finish(ask(roundtable(*"abc")))
    assert "kept.md" in files(run.session_id)
    fork_everywhere(run, model_server, scripting.audit)


@pytest.mark.timeout(180)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_company_forks_at_every_turn_and_so_does_its_fork(firm, team, seed):
    def script(request):
        scene, step = scene_of(request), replies_in(request)
        chance = random.Random(f"{seed} {scene}")
        aside = chance.choice(
            [
                call("ask_user", question="Which?"),
                call("ask_colleague", role="tester", question="Which?"),
                say("{"),
            ]
        )
        steps = {
            "intake": [
                delegate(piece("plan", "lead"), needs("text", "plan", kind=chance.choice(["hard", "soft"])))
            ],
            "plan": [
                call("call_meeting", roles=["coder"], topic="How?"),
                delegate(piece("code", "coder", checks=[{"file": "code.py"}])),
            ],
            "code": [aside, write("code.py")],
            "text": [write("text.md"), aside],
            "review text": [] if re.search("Again|sent back", request.text) else [REJECT],
        }.get(scene, [])
        if scene == "text" and "sent this back" in request.text:
            return staging.submit("Again.")
        return steps[step] if step < len(steps) else usual(request)

    firm.server.script = script
    for role in ("coder", "writer"):
        hire(team, role, tools=["write_file"])
    run = finish(ask(firm.company(DEEP)))
    assert run.work_items.get(key="text").rework_count == 1
    last = fork_everywhere(run, firm.server, staging.audit)

    twice = fork(random.Random(seed).choice(list(last.turns.order_by("seq"))))
    staging.audit(finish(twice.run))
    assert twice.reused_calls + twice.run.calls.count() == run.calls.count()
    assert files(twice.session_id) == files(run.session_id)
