"""Whatever agents, people and workers do, in whatever order, the board keeps its rules and can be delivered.

`OPC_TEST_EXAMPLES=300` runs it for long.
"""

import asyncio
import itertools
import os
import re
from contextlib import suppress
from unittest.mock import AsyncMock, patch

import pytest
from django.core.exceptions import ValidationError
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from company import editing
from opc_site.engine.controls import drop_turn, resume_run, retry_run, stop_run
from opc_site.engine.steering import cancel_checkpoint, respond, send_message
from opc_site.errors import Conflict
from opc_site.worker.shift import ShiftLoop
from tests.company.staging import APPROVE, DEEP, REJECT, audit, delegate, scene_of, usual
from tests.support.company import piece
from tests.support.model_server import call, calls, fail, say
from tests.support.runs import ask
from tests.support.waiting import eventually

EXAMPLES = int(os.environ.get("OPC_TEST_EXAMPLES", 4))
ROLES = DEEP | {
    "coder": {"reports_to": "lead", "max_parallel": 1},
    "writer": {"reports_to": "boss", "max_parallel": 2, "may_delegate_to": ["coder"]},
}
REPORTS = {"boss": ["lead", "writer"], "lead": ["coder", "tester"], "writer": ["coder"]}
DECISIONS = {
    "question": [""],
    "suspended": ["resume", ""],
    "attention": ["retry", "fail"],
    "review": ["approve", "reject"],
    "approval": ["reject"],
    "delivery_feedback": ["revise", "accept"],
}
ASK = call("ask_user", question="Which?")
CHANCE = st.randoms(use_true_random=True)
numbers = itertools.count()


class Company(RuleBasedStateMachine):
    """The model holds each reply until a rule gives it."""

    def __init__(self, firm, by):
        super().__init__()
        self.firm, self.by, self.held, self.run = firm, by, {}, None

    async def hold(self, request):
        self.held[request] = asyncio.get_running_loop().create_future()
        try:
            return await self.held[request]
        finally:
            del self.held[request]

    def give(self, request, reply):
        if future := self.held.get(request):
            future.get_loop().call_soon_threadsafe(lambda: future.done() or future.set_result(reply))
            eventually(lambda: request not in self.held)

    def waiting(self):
        """The requests in flight, once every turn that can go on has made one."""

        def still():
            self.run.refresh_from_db()
            turns = self.run.turns.filter(status="running", interrupted=False).exclude(provider="")
            return self.run.active_turns == len(self.held) == turns.count()

        eventually(still, what="every active turn to ask its model")
        return sorted(self.held.copy(), key=lambda request: (scene_of(request), request.model))

    def some(self, chance, rows, most=1):
        rows = list(rows.order_by("seq"))
        return chance.sample(rows, min(most, len(rows)))

    def work(self):
        return self.run.work_items.filter(kind="work")

    def needs(self, chance, keys=()):
        keys = [*keys, *(item.key for item in self.some(chance, self.work(), 2))]
        kinds = ["hard", "hard", "soft", "info"]
        return [{"key": key, "kind": chance.choice(kinds)} for key in keys if chance.random() < 0.3]

    def pieces(self, chance, roles, count):
        made = []
        for _ in range(count):
            needs = self.needs(chance, [each["key"] for each in made])
            checks = chance.choice([[]] * 6 + [[{"file": "missing.md"}], [{"command": "true"}]])
            made.append(piece(f"k{next(numbers)}", chance.choice(roles), depends_on=needs, checks=checks))
        return made

    def reply_to(self, chance, request):
        options = [usual(request)] * 4 + [chance.choice([fail(400), fail(401), fail(500), say("Hmm.")])]
        if "submit_verdict" in request.tools:
            options += [APPROVE, REJECT, REJECT, say("Hmm."), call("submit_verdict", verdict="maybe")]
        if "delegate_work" in request.tools and (roles := REPORTS.get(request.model)):
            eager = 1 if "modify_work_item" in request.tools or self.work().count() > 9 else 9
            options += [delegate(*self.pieces(chance, roles, chance.randint(1, 3)))] * eager
        if "modify_work_item" in request.tools:
            key = chance.choice(re.findall(r"\bk\d+", request.text) or ["none"])
            change = call("modify_work_item", key=key, reason="So.", depends_on=self.needs(chance))
            options += [change, change, call("delete_work_item", key=key, reason="So."), delegate()]
        if "ask_user" in request.tools:
            colleague = call("ask_colleague", role="tester", question="Which?")
            meeting = call("call_meeting", roles=REPORTS.get(request.model, []), topic="Which?")
            options += [ASK, chance.choice([colleague, meeting, calls(ASK, colleague)])]
        if {"release_board", "submit_delivery"} <= set(request.tools):
            options.append(call("submit_delivery", summary="So far."))
        return chance.choice(options)

    @initialize(chance=CHANCE)
    def start(self, chance):
        self.firm.server.script = self.hold
        rules = {"max_reworks": chance.choice([0, 1, 5]), "ask_when_unverified": chance.random() < 0.3}
        self.run = ask(self.firm.company(ROLES, slug=f"org-{next(numbers)}", **rules))
        self.give(self.waiting()[0], delegate(*self.pieces(chance, REPORTS["boss"], 3)))

    def agents_reply(self, chance):
        """Whatever a rule does next races with the last of these replies."""
        for _ in range(chance.randint(0, 3)):
            if requests := self.waiting():
                self.give(request := chance.choice(requests), self.reply_to(chance, request))

    @rule(chance=CHANCE)
    def answer(self, chance):
        self.agents_reply(chance)
        with suppress(Conflict):
            for checkpoint in self.some(chance, self.run.checkpoints.filter(status="pending"), 2):
                decision = chance.choice(DECISIONS[checkpoint.kind])
                respond(checkpoint=checkpoint, by=self.by, decision=decision, text="Like so.")

    @rule(chance=CHANCE)
    def stop_or_go_on(self, chance):
        self.agents_reply(chance)
        self.run.refresh_from_db()
        with suppress(Conflict):
            {"stopped": resume_run, "failed": retry_run}.get(self.run.status, stop_run)(run=self.run, by=None)

    @rule(chance=CHANCE)
    def direct(self, chance):
        self.agents_reply(chance)
        self.run = send_message(session=self.run.session, text="Differently.", by=self.by)

    @rule(chance=CHANCE)
    def move_an_item(self, chance):
        self.agents_reply(chance)
        with suppress(Conflict, ValidationError):
            for item in self.some(chance, self.work().exclude(phase="cancelled")):
                editing.set_phase(
                    item=item, phase=chance.choice(editing.phases_for(item) or [""]), by=self.by
                )

    @rule(chance=CHANCE)
    def edit_the_board(self, chance):
        self.agents_reply(chance)
        (item,), roles = self.some(chance, self.run.work_items.all()), list(ROLES)
        changes = chance.choice([{"role": chance.choice(roles)}, {"depends_on": self.needs(chance)}])
        with suppress(Conflict, ValidationError):
            if chance.random() < 0.6:
                editing.edit_item(item=item, changes=changes, by=self.by)
            else:
                editing.add_work_item(parent=item, fields=self.pieces(chance, roles, 1)[0], by=self.by)

    @rule(chance=CHANCE)
    def take_something_away(self, chance):
        self.agents_reply(chance)
        rows, remove = chance.choice(
            [
                (self.run.review_cards.all(), lambda row: editing.delete_card(card=row, by=self.by)),
                (self.work(), lambda row: editing.add_card(item=row, by=self.by)),
                (self.run.checkpoints.filter(closed_at=None), lambda row: cancel_checkpoint(checkpoint=row)),
                (self.run.turns.filter(finished_at=None), lambda row: drop_turn(turn=row)),
            ]
        )
        for row in self.some(chance, rows, 2):
            with suppress(Conflict, ValidationError):
                remove(row)

    @rule(chance=CHANCE)
    def crash(self, chance):
        """The shift hands nothing back, so the next one finds its leases lost."""
        self.agents_reply(chance)
        with patch.object(ShiftLoop, "drain", AsyncMock()):
            self.firm.worker.stop()
        eventually(lambda: not self.held)
        self.firm.worker.start()

    @invariant()
    def rules_hold(self):
        audit(self.run)

    def teardown(self):
        """With agents that now do their part, and an owner who says yes, the run comes to its end."""
        self.firm.server.script = usual
        for _ in range(100 if self.run else 0):
            eventually(self.has_come_to_rest, what="the run to come to rest")
            audit(self.run)
            if self.run.status == "completed":
                break
            if self.run.status == "failed":
                retry_run(run=self.run, by=None)
            for checkpoint in self.run.checkpoints.filter(status="pending").order_by("seq"):
                decision = DECISIONS[checkpoint.kind][-(checkpoint.kind == "delivery_feedback")]
                with suppress(Conflict):
                    respond(checkpoint=checkpoint, by=self.by, decision=decision, text="Like so.")
        if self.run:
            assert self.run.status == "completed" and self.run.answer
            assert not self.run.turns.filter(finished_at=None)

    def has_come_to_rest(self):
        for request in self.held.copy():
            self.give(request, usual(request))
        self.run.refresh_from_db()
        return not self.run.active_turns


@pytest.mark.timeout(30 * EXAMPLES)
def test_no_order_of_events_breaks_a_rule_or_leaves_the_run_stuck(firm, owner):
    run_state_machine_as_test(
        seed(int(os.environ.get("OPC_TEST_SEED", 1)))(lambda: Company(firm, owner.user)),
        settings=settings(
            max_examples=EXAMPLES,
            stateful_step_count=25,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
