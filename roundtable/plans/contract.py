"""What capability providers answer, in version 1 of their contract."""

import re
from contextlib import suppress
from enum import Enum
from typing import Annotated, Any, Literal, TypeVar

import orjson
from pydantic import ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from opc_site import limits
from opc_site.engine.calls import Part
from opc_site.schemas import describe_errors
from opc_site.text import clip

VERSION = "1"
NUL_OR_BACKSLASH = re.compile(r"\\u0000|\\\\")
# The mutation classes that say, in so many words, that there is no mutation.
HARMLESS = {"", "none", "read", "readonly", "read-only", "read_only"}

Name = Annotated[str, Field(min_length=1, max_length=500)]
Weight = Annotated[float, Field(ge=0, le=1e9)]
Amount = Annotated[float, Field(ge=0, le=1e12)]


class Unusable(Exception):
    """A provider answered, but with an error or with something that breaks the contract."""


class Wire(Part):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True, defer_build=True)


class Capability(Wire):
    id: Name
    description: str = ""
    input_schema: dict[str, Any] = {}
    supported_operations: list[Name]
    mutation_class: str = ""
    default_requires_approval: bool = False
    aliases: list[str] = []

    @property
    def mutates(self) -> bool:
        return self.mutation_class.lower() not in HARMLESS or self.default_requires_approval


class Orchestration(Wire):
    can_plan: bool
    can_execute: bool
    supports_idempotency: bool = False
    single_task_only: bool = False


class Limits(Wire):
    """Zero sets no limit."""

    recommended_concurrency: Amount = 0
    max_concurrency: Amount = 0
    max_tasks_per_plan: Amount = 0
    max_task_duration_ms: Amount = 0

    @property
    def concurrency(self) -> int:
        given = filter(None, [self.recommended_concurrency, self.max_concurrency, limits.PLAN_CONCURRENCY])
        return max(int(min(given)), 1)


class Health(Wire):
    status: Literal["available", "degraded", "unavailable"]


class Description(Wire):
    contract_version: str
    capabilities: list[Capability]
    orchestration: Orchestration
    limits: Limits = Limits()
    health: Health

    @property
    def is_healthy(self) -> bool:
        return self.contract_version == VERSION and self.health.status != "unavailable"

    def capability(self, name: str) -> Capability | None:
        exact = (each for each in self.capabilities if each.id == name)
        return next(exact, None) or next((each for each in self.capabilities if name in each.aliases), None)


class RetryPolicy(Wire):
    max_attempts: int = Field(default=1, ge=0)
    retryable_errors: list[str] = []


class PlannedTask(Wire):
    id: Name
    label: str = Field(min_length=1)
    required_capability: Name
    operation: Name
    depends_on: list[Name]
    parallelizable: bool
    locks: list[Name] = Field(max_length=limits.PLAN_TASK_LOCKS)
    requires_approval: bool
    idempotency_key: str | None = None
    progress_weight: Weight = 1
    arguments: dict[str, Any] = {}
    group_id: str = ""
    depends_on_group: str = ""
    barrier: bool = False
    priority: float = float("inf")
    retry_policy: RetryPolicy = RetryPolicy()


class PlannedGroup(Wire):
    id: Name
    label: str
    recommended_concurrency: Amount = 0
    progress_weight: Weight | None = None


class Summary(Wire):
    label: str
    initial_synthesis: list[str] | str = []


class Proposal(Wire):
    """A plan as its provider gave it."""

    contract_version: str
    summary: Summary
    groups: list[PlannedGroup] = Field([], max_length=limits.PLAN_TASKS)
    tasks: list[PlannedTask] = Field(max_length=limits.PLAN_TASKS)


class Fault(Wire):
    code: str = ""
    message: str = ""
    retryable: bool | None = None

    def __str__(self) -> str:
        return clip(": ".join(dict.fromkeys(filter(None, [self.code, self.message]))), 2000)


def as_fault(error: Any) -> Fault:
    """The contract gives an error no shape, so one that is not understood is quoted."""
    if not error or isinstance(error, str | int):
        return Fault(code=str(error or ""))
    with suppress(ValidationError):
        if str(fault := Fault.model_validate(error)) or fault.retryable is not None:
            return fault
    return Fault(message=orjson.dumps(error).decode())


class Acceptance(Wire):
    accepted: bool
    job_id: Annotated[str, Field(max_length=500)] = ""
    error: Any = None


class State(Enum):
    SUCCEEDED = "done complete completed success succeeded"
    FAILED = "failed error stalled"
    CANCELLED = "cancelled canceled"
    LIVE = "queued pending assigned starting started running in_progress"
    UNKNOWN = ""


SPELLINGS = {spelling: state for state in State for spelling in state.value.split()}


def state_of(spelling: str) -> State:
    return SPELLINGS.get(spelling.strip().lower(), State.UNKNOWN)


class Progress(Wire):
    percent: float = 0


class Result(Wire):
    model_config = ConfigDict(extra="allow")

    status: str = ""
    error: Any = None


class JobStatus(Wire):
    status: str
    progress: Progress = Progress()
    result: Result = Result()
    error: Any = None

    @property
    def state(self) -> State:
        """A job that has run to its end may still say in its result that it failed."""
        state = state_of(self.status)
        return state_of(self.result.status) if state == State.SUCCEEDED and self.result.status else state

    @property
    def fault(self) -> Fault:
        return as_fault(self.result.error or self.error)


Answer = TypeVar("Answer", bound=Wire)


def read(text: str, shape: type[Answer]) -> Answer:
    storable = NUL_OR_BACKSLASH.sub(lambda found: found[0].replace("0000", "fffd"), text)
    try:
        # The round trip leaves only numbers and depths that can be written to the database.
        return shape.model_validate_json(orjson.dumps(orjson.loads(storable)))
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        raise Unusable(f"its answer is not JSON of at most 1 MB: {clip(text, 300)}") from None
    except ValidationError as error:
        faults = clip(describe_errors(error), 1000)
        raise Unusable(f"its answer breaks the schema ({faults}): {clip(text, 300)}") from None
