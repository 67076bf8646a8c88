"""Whether a plan can be run as a whole. Nothing here does I/O."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

import re2
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import UnknownType
from referencing import Registry
from referencing.exceptions import Unresolvable

from opc_site import limits
from opc_site.text import clip
from roundtable.plans.contract import VERSION, Capability, Description, PlannedTask, Proposal

Descriptions = Mapping[str, Description]


class BadPlan(Exception):
    pass


@dataclass(frozen=True)
class Placed:
    """A task, and the provider that will carry it out."""

    task: PlannedTask
    provider: str
    capability: str
    mutates: bool


def offers(descriptions: Descriptions, capability: str, operation: str) -> dict[str, Capability]:
    """By slug, the healthy providers of this operation. There is at least one."""
    able = {
        slug: found
        for slug, description in descriptions.items()
        if description.is_healthy and (found := description.capability(capability))
    }
    if not able:
        raise BadPlan(f"no healthy provider has the capability {capability}")
    if not (able := {slug: each for slug, each in able.items() if operation in each.supported_operations}):
        raise BadPlan(f"no provider of {capability} supports the operation {operation}")
    return able


def validate(proposal: Proposal, descriptions: Descriptions, *, planner: str) -> list[Placed]:
    """Raises BadPlan with the first fault. The planner is preferred for any task that it can carry out."""
    if proposal.contract_version != VERSION:
        raise BadPlan(f"its contract version is {proposal.contract_version}, and only {VERSION} is supported")
    _check_size(proposal, int(descriptions[planner].limits.max_tasks_per_plan))
    _check_names(proposal)
    _check_order(proposal)
    slugs = sorted(descriptions, key=lambda slug: slug != planner)
    executors = {slug: descriptions[slug] for slug in slugs if descriptions[slug].orchestration.can_execute}
    return [_place(task, executors) for task in proposal.tasks]


def _check_size(proposal: Proposal, most: int) -> None:
    if not proposal.tasks:
        raise BadPlan("it has no tasks")
    if most and len(proposal.tasks) > most:
        raise BadPlan(f"it has {len(proposal.tasks)} tasks, over its provider's limit of {most}")
    if sum(len(task.depends_on) for task in proposal.tasks) > limits.PLAN_DEPENDENCIES:
        raise BadPlan(f"it is over the limit of {limits.PLAN_DEPENDENCIES:,} dependencies")


def _check_names(proposal: Proposal) -> None:
    tasks = _unique("task", (task.id for task in proposal.tasks))
    groups = _unique("group", (group.id for group in proposal.groups))
    for task in proposal.tasks:
        for name in task.depends_on:
            if name not in tasks:
                raise BadPlan(f"task {task.id} has an unknown dependency, {name}")
        for name in (task.group_id, task.depends_on_group):
            if name and name not in groups:
                raise BadPlan(f"task {task.id} names an unknown group, {name}")


def _unique(kind: str, ids: Iterable[str]) -> set[str]:
    counts = Counter(ids)
    for name, count in counts.items():
        if count > 1:
            raise BadPlan(f"it has a duplicate {kind} id, {name}")
    return set(counts)


def _check_order(proposal: Proposal) -> None:
    order = TopologicalSorter[str]()
    for task in proposal.tasks:
        order.add(f"task {task.id}", *(f"task {name}" for name in task.depends_on))
        if task.group_id:
            order.add(f"group {task.group_id}", f"task {task.id}")
        if task.depends_on_group:
            order.add(f"task {task.id}", f"group {task.depends_on_group}")
    try:
        order.prepare()
    except CycleError as error:
        raise BadPlan(f"it has a dependency cycle: {' -> '.join(error.args[1])}") from None


def _place(task: PlannedTask, executors: Descriptions) -> Placed:
    able = offers(executors, task.required_capability, task.operation)
    misfits = {slug: _misfit(task.arguments, each.input_schema) for slug, each in able.items()}
    provider = min(misfits, key=lambda slug: bool(misfits[slug]))
    if misfits[provider]:
        raise BadPlan(f"the arguments of task {task.id} do not fit the input schema: {misfits[provider]}")
    mutates = task.requires_approval or able[provider].mutates
    if mutates and not task.idempotency_key:
        raise BadPlan(f"task {task.id} is a mutation with no idempotency key")
    if mutates and not task.locks:
        raise BadPlan(f"task {task.id} is a mutation with no lock")
    return Placed(task, provider, able[provider].id, mutates)


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    """In linear time. A pattern that needs backtracking is left for its provider to check."""
    with suppress(re2.error):
        if isinstance(value, str) and not re2.search(pattern, value):
            yield ValidationError(f"{value!r} does not match {pattern!r}")


def _misfit(arguments: dict[str, Any], schema: dict[str, Any]) -> str:
    dialect = validators.validator_for(schema, default=Draft202012Validator)
    # With an empty registry, a `$ref` is never fetched.
    validator = validators.extend(dialect, {"pattern": _pattern})(schema, registry=Registry())
    try:
        error = next(validator.iter_errors(arguments), None)
    except (Unresolvable, UnknownType, RecursionError, TypeError, AttributeError):
        return "the schema itself is invalid, or refers to another document"
    return clip(f"{error.json_path}: {error.message}", 500) if error else ""
