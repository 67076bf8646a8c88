"""Calls that a model makes to the engine itself, such as the result call that ends its turn."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import lru_cache
from typing import Any, ClassVar

from pydantic import BaseModel, Field, model_validator

from opc_site.llm.messages import ToolSpec
from opc_site.llm.schemas import Schema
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


class Shape:
    """One usable form of a call, for a model that is held to a schema.

    `Shape("verdict issues summary?", verdict=["reject"])` has just those fields, and those values of
    `verdict`. A field is required and not empty, unless it ends in "?". The model writes the required ones
    first, in this order. "items items.key" narrows the objects in a list in the same way.
    """

    def __init__(self, fields: str, /, **values: Sequence[str]) -> None:
        self.fields, self.values = fields.split(), values

    def of(self, schema: Schema) -> Schema:
        shaped = _narrowed(deepcopy(schema), self.fields)
        _add_choices(shaped, self.values)
        return shaped


class EngineCall(Part):
    tool: ClassVar[str]
    purpose: ClassVar[str]
    # In schema mode a call takes one of these forms. They change neither tool mode nor what is accepted.
    shapes: ClassVar[Sequence[Shape]] = ()
    # The forms for a tiny model, if it needs fewer: it fills in whatever it is offered.
    tiny_shapes: ClassVar[Sequence[Shape]] = ()

    @classmethod
    def spec(cls, choices: Choices) -> ToolSpec:
        """Its description for a model. `choices` gives the values of fields, as `field` or `tool.field`."""
        own = {name.removeprefix(f"{cls.tool}."): values for name, values in choices.items()}
        return _spec(cls, tuple((name, tuple(values)) for name, values in own.items() if "." not in name))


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
    shapes, tiny_shapes = ([shape.of(schema) for shape in each] for each in (call.shapes, call.tiny_shapes))
    return ToolSpec(call.tool, call.purpose, schema, shapes, tiny_shapes)


def _narrowed(schema: Schema, fields: Sequence[str]) -> Schema:
    properties, required = {}, []
    for field in fields:
        if "." in field:
            continue
        name = field.removesuffix("?")
        part = properties[name] = schema["properties"][name]
        if inner := [each.partition(".")[2] for each in fields if each.startswith(f"{name}.")]:
            nested = part.get("items", part)
            nested |= _narrowed(nested, inner)
        if name == field:
            required.append(name)
            if least := {"string": "minLength", "array": "minItems"}.get(part.get("type")):
                part.setdefault(least, 1)
    return {"type": "object", "properties": properties, "required": required}


def _add_choices(schema: Schema, choices: Choices) -> None:
    for name, field in schema.get("properties", {}).items():
        value = field.get("items", field)
        if choices.get(name):
            value["enum"] = list(choices[name])
        _add_choices(value, choices)
