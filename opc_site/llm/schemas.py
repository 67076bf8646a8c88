"""JSON schemas, reshaped for what a provider needs."""

import json
from collections.abc import Callable
from typing import Any

from opc_site.llm.messages import Request, ToolSpec

Schema = dict[str, Any]

# llama.cpp refuses a grammar that repeats a rule this often.
LONGEST_BOUND = 2000
DEEPEST_REFERENCE = 4


def rewrite(schema: Any, change: Callable[[Schema], Schema]) -> Any:
    """Applies `change` to a copy of every schema in `schema`, never to a property named like a keyword."""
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
    """The tools, then the results without the length bounds that only schema mode needs."""

    def unbounded(schema: Schema) -> Schema:
        return {key: value for key, value in schema.items() if key not in ("maxLength", "maxItems")}

    results = [ToolSpec(r.name, r.description, rewrite(r.parameters, unbounded)) for r in request.results]
    return [*request.tools, *results]


def enforceable(root: Schema) -> Schema:
    """A schema that stands alone, so that it can be nested, and that a server can turn into a grammar."""
    definitions = {**root.get("definitions", {}), **root.get("$defs", {})}

    def expand(schema: Any, depth: int) -> Any:
        def change(part: Schema) -> Schema:
            if "$ref" in part:
                target = definitions.get(str(part["$ref"]).rpartition("/")[2], {})
                return expand(target, depth - 1) if depth else {}
            if "properties" in part:
                part.setdefault("additionalProperties", False)
            for bound in ("maxLength", "maxItems"):
                if part.get(bound, 0) >= LONGEST_BOUND:
                    del part[bound]
            return {key: value for key, value in part.items() if key not in ("pattern", "$schema")}

        return rewrite(schema, change)

    return expand({k: v for k, v in root.items() if k not in ("$defs", "definitions")}, DEEPEST_REFERENCE)


def sketch(root: Schema) -> str:
    """A schema in a few tokens, such as {"path": string, "lines"?: [integer]}."""
    return _sketch(enforceable(root))


def _sketch(schema: Any) -> str:
    if not isinstance(schema, dict):
        return "any"
    if values := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return "|".join(json.dumps(value, ensure_ascii=False) for value in values)
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return "|".join(text for text in map(_sketch, options) if text != "null")
    if "properties" in schema:
        required = schema.get("required", ())
        fields = [
            f'"{name}"{"" if name in required else "?"}: {_sketch(part)}{_hint(part)}'
            for name, part in schema["properties"].items()
        ]
        return "{" + ", ".join(fields) + "}"
    return f"[{_sketch(schema['items'])}]" if "items" in schema else str(schema.get("type", "any"))


def _hint(schema: Any) -> str:
    return f" ({schema['description']})" if isinstance(schema, dict) and schema.get("description") else ""
