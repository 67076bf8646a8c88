"""Tools whose arguments are a Pydantic model: one definition gives the schema and the validation."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from opc_site.schemas import compact_schema, describe_errors
from opc_site.tools.tool import Caller, Effect, Outcome, Risk, Tool, ToolError

Arguments = TypeVar("Arguments", bound=BaseModel)


def parse(model: type[Arguments], arguments: dict[str, Any]) -> Arguments:
    # Models often send null for an argument that they mean to leave out.
    given = {name: value for name, value in arguments.items() if value is not None}
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise ToolError(f"Invalid arguments. {describe_errors(error)}") from None


def define_tool(
    *,
    name: str,
    description: str,
    arguments: type[Arguments],
    run: Callable[[Caller, Arguments], Awaitable[Outcome]],
    effect: Effect,
    risk: Risk,
    idempotent: bool = False,
    looks_up: bool = False,
) -> Tool:
    async def checked(caller: Caller, given: dict[str, Any]) -> Outcome:
        return await run(caller, parse(arguments, given))

    return Tool(name, description, compact_schema(arguments), effect, risk, checked, idempotent, looks_up)
