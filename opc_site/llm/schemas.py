"""JSON schemas, reshaped for what a provider needs."""

from collections.abc import Callable
from typing import Any

from opc_site.llm.messages import Request, ToolSpec

Schema = dict[str, Any]


def rewrite(schema: Any, change: Callable[[Schema], Schema]) -> Any:
    """Applies `change` to every schema in `schema`, and never to a property that is named like a keyword."""
    if not isinstance(schema, dict):
        return schema
    result = {}
    for key, value in schema.items():
        if key in ("properties", "$defs", "definitions") and isinstance(value, dict):
            value = {name: rewrite(part, change) for name, part in value.items()}
        elif key in ("anyOf", "oneOf", "allOf", "prefixItems") and isinstance(value, list):
            value = [rewrite(part, change) for part in value]
        elif key in ("items", "additionalProperties"):
            value = rewrite(value, change)
        result[key] = value
    return change(result)


def offered(request: Request) -> list[ToolSpec]:
    """The tools, then the results without the length bounds that only constrained decoding needs."""
    results = [ToolSpec(r.name, r.description, rewrite(r.parameters, _unbounded)) for r in request.results]
    return [*request.tools, *results]


def _unbounded(schema: Schema) -> Schema:
    schema.pop("maxLength", None)
    schema.pop("maxItems", None)
    return schema
