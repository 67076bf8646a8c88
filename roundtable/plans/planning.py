"""The slow work before a plan is in: describing the providers, and getting a plan from one."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson

from opc_site.engine.endings import complete_turn
from opc_site.engine.models import Turn, TurnStatus, WritePolicy
from opc_site.engine.prompting import Prompts
from opc_site.engine.rows import change
from opc_site.text import clip
from opc_site.worker.leased import Halted, LeasedLoop
from roundtable.dispatch import unclear
from roundtable.models import Phase
from roundtable.plans.calls import Delegation
from roundtable.plans.contract import VERSION, Capability, Description, Proposal, Unusable
from roundtable.plans.intake import install, plan_of
from roundtable.plans.providers import NO_ANSWER, Provider, describe_all, load_providers
from roundtable.plans.validation import BadPlan, Placed, offers, validate
from roundtable.table import Table, table_by_id

prompts = Prompts(__file__)

MAX_REFUSALS = 3
CAPABILITIES_BYTES = 20_000

Ending = Callable[[Table], None]


@dataclass(frozen=True)
class Request:
    providers: dict[str, Provider]
    delegation: dict[str, Any]
    # It differs for each run, and for each revision of its plan.
    revision: str


class ErrandLoop(LeasedLoop):
    async def run(self) -> None:
        try:
            request = await self.commit(_request)
            async with self.interruptible(timed=False):
                ending = await self.work(request)
            await self.commit(partial(_end, ending))
        except Halted:
            await self.commit(self.give_up)

    async def work(self, request: Request) -> Ending:
        raise NotImplementedError


def _request(turn: Turn) -> Request:
    run, table = turn.run, table_by_id(turn.run, turn.subject)
    plan, slugs = plan_of(run), table.settings.plan_providers
    providers = load_providers(team_id=run.team_id, session_id=run.session_id, slugs=slugs)
    return Request(providers, table.discussion.delegation, f"{run.id}.{plan.revision + 1 if plan else 1}")


def _end(ending: Ending, turn: Turn) -> None:
    """A turn that was cancelled with its run leaves nothing."""
    if turn.status == TurnStatus.RUNNING:
        table = table_by_id(turn.run, turn.subject)
        complete_turn(turn)
        change(table.discussion, turn=None)
        ending(table)


class DescribeLoop(ErrandLoop):
    async def work(self, request: Request) -> Ending:
        usable, unusable = await describe_all(request.providers)
        lines = [_offer(each) for description in usable.values() for each in description.capabilities]
        lines += [prompts("unavailable", slug=slug, why=clip(why, 300)) for slug, why in unusable.items()]
        # One line each, so that a provider's words cannot pose as another entry.
        text = clip("\n".join(" ".join(line.split()) for line in lines), CAPABILITIES_BYTES)
        return lambda table: change(table.discussion, phase=Phase.DISPATCHING, capabilities=text)


def _offer(capability: Capability) -> str:
    schema = clip(orjson.dumps(capability.input_schema).decode(), 1500)
    return prompts("capability", it=capability, about=clip(capability.description, 500), schema=schema)


class PlanLoop(ErrandLoop):
    async def work(self, request: Request) -> Ending:
        usable, unusable = await describe_all(request.providers)
        wanted = Delegation.model_validate(request.delegation)
        try:
            planner, capability = next(iter(offers(usable, wanted.capability, wanted.operation).items()))
        except BadPlan as error:
            causes = [str(error), *(f"{slug} cannot be used: {why}" for slug, why in unusable.items())]
            return partial(_refuse, "; ".join(causes))
        description = usable[planner]
        try:
            proposal = await _propose(request, request.providers[planner], description, capability, wanted)
            placed = await asyncio.to_thread(validate, proposal, usable, planner=planner)
        except (BadPlan, Unusable, *NO_ANSWER) as error:
            return partial(_refuse, f"{planner} gave no usable plan: {error}")
        return partial(_accept, proposal, placed, planner, description.limits.concurrency)


async def _propose(
    request: Request, provider: Provider, description: Description, capability: Capability, wanted: Delegation
) -> Proposal:
    if description.orchestration.can_plan and not description.orchestration.single_task_only:
        arguments = wanted.model_dump() | {
            "capability": capability.id,
            "workspace": {"name": provider.session_id, "revision": request.revision},
            "constraints": {
                "maxConcurrency": description.limits.concurrency,
                "requireApprovalForMutations": True,
            },
        }
        return await provider.ask("agent_plan", arguments, Proposal)
    # A provider that only executes gets the objective as one task.
    label = wanted.objective or capability.id
    task = {
        "id": wanted.operation,
        "label": label,
        "requiredCapability": capability.id,
        "operation": wanted.operation,
        "arguments": wanted.arguments,
        "dependsOn": [],
        "parallelizable": False,
        "locks": [capability.id] if capability.mutates else [],
        "requiresApproval": capability.mutates,
        "idempotencyKey": request.revision,
    }
    return Proposal.model_validate({"contractVersion": VERSION, "summary": {"label": label}, "tasks": [task]})


def _accept(proposal: Proposal, placed: list[Placed], planner: str, concurrency: int, table: Table) -> None:
    mutation = next((each.task.id for each in placed if each.mutates), None)
    if mutation and table.run.session.write_policy == WritePolicy.READ_ONLY:
        _refuse(f"the session is read-only, and task {mutation} of the plan is a mutation", table)
    else:
        install(table, proposal, placed, provider=planner, concurrency=concurrency)
        change(table.discussion, phase=Phase.EXECUTING, refusal="")


def _refuse(reason: str, table: Table) -> None:
    """A new revision that is refused leaves the old one. Otherwise the manager decides again."""
    discussion, reason = table.discussion, clip(reason, 2000).rstrip(".")
    if plan_of(table.run):
        change(discussion, phase=Phase.EXECUTING, refusal=reason)
    elif discussion.refusals + 1 < MAX_REFUSALS:
        change(discussion, phase=Phase.DISPATCHING, refusal=reason, refusals=discussion.refusals + 1)
    else:
        change(discussion, refusal=reason)
        unclear(table, "plan_refused", f"delegated {MAX_REFUSALS} times, and got no plan: {reason}")
