"""Calls that a model makes to the engine itself, such as the result call that ends its turn."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar

from pydantic import BaseModel, Field, model_validator

from opc_site.llm.messages import ToolSpec
from opc_site.schemas import compact_schema

Choices = Mapping[str, Sequence[str]]


class Part(BaseModel):
    """Unknown fields are ignored, and null counts as left out."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return (
            {key: value for key, value in data.items() if value is not None}
            if isinstance(data, dict)
            else data
        )


class EngineCall(Part):
    tool: ClassVar[str]
    purpose: ClassVar[str]

    @classmethod
    def spec(cls, choices: Choices) -> ToolSpec:
        """Its description for a model. `choices` gives the allowed values of fields, by their name."""
        return _spec(cls, tuple((name, tuple(values)) for name, values in choices.items()))


def about(characters: int) -> Any:
    """Bounds a string where the schema constrains the model. Longer text is still accepted."""
    return Field(json_schema_extra={"maxLength": characters})


def at_most(items: int) -> Any:
    """Bounds a list in the same way."""
    return Field(json_schema_extra={"maxItems": items})


@lru_cache(maxsize=1024)
def _spec(call: type[EngineCall], choices: tuple[tuple[str, tuple[str, ...]], ...]) -> ToolSpec:
    schema = compact_schema(call)
    _add_choices(schema, dict(choices))
    return ToolSpec(call.tool, call.purpose, schema)


def _add_choices(schema: dict[str, Any], choices: Choices) -> None:
    for name, field in schema.get("properties", {}).items():
        value = field.get("items", field)
        if choices.get(name):
            value["enum"] = list(choices[name])
        _add_choices(value, choices)
