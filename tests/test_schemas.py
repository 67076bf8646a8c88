from typing import Literal

import pytest
from pydantic import BaseModel, Field, ValidationError

from opc_site.schemas import compact_schema, describe_errors


class Item(BaseModel):
    """Written for developers."""

    title: str = Field(description="Short")
    kind: Literal["hard", "soft"] = "hard"


class Plan(BaseModel):
    items: list[Item] = []
    lead: Item | None = Field(None, description="First")
    size: int | str | None = None


def test_schema_has_no_references_titles_or_nulls_but_keeps_a_field_called_title():
    item = {
        "type": "object",
        "required": ["title"],
        "properties": {
            "title": {"type": "string", "description": "Short"},
            "kind": {"type": "string", "enum": ["hard", "soft"], "default": "hard"},
        },
    }
    assert compact_schema(Plan) == {
        "type": "object",
        "properties": {
            "items": {"type": "array", "items": item},
            "lead": item | {"description": "First"},
            "size": {"anyOf": [{"type": "integer"}, {"type": "string"}]},
        },
    }


def test_errors_name_the_field_and_leave_out_the_input():
    with pytest.raises(ValidationError) as caught:
        Plan.model_validate({"items": [{"kind": "x" * 1000}]})
    assert describe_errors(caught.value) == (
        "items.0.title: Field required; items.0.kind: Input should be 'hard' or 'soft'"
    )
