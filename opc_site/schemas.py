"""Pydantic models as language models see them: small schemas, and errors that they can act on."""

from typing import Any

from pydantic import BaseModel, ValidationError

PROBLEMS_SHOWN = 8


def compact_schema(model: type[BaseModel]) -> dict[str, Any]:
    """The model's JSON schema with references inlined, and without titles, docstrings or nulls.

    A model that contains itself has no such schema.
    """
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})
    for described in (schema, *definitions.values()):
        described.pop("description", None)
    return _compact(schema, definitions)


def _compact(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    node = {key: value for key, value in schema.items() if key not in ("title", "discriminator")}
    if "$ref" in node:
        target = definitions[node.pop("$ref").rpartition("/")[2]]
        return _compact(target | node, definitions)
    options = [option for option in node.get("anyOf", ()) if option != {"type": "null"}]
    if len(options) == 1:
        del node["anyOf"]
        return _compact(options[0] | node, definitions)
    if options:
        node["anyOf"] = options
    if node.get("default") in (None, "", []):
        node.pop("default", None)
    for key in ("anyOf", "oneOf", "prefixItems"):
        if key in node:
            node[key] = [_compact(part, definitions) for part in node[key]]
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            node[key] = _compact(node[key], definitions)
    if "properties" in node:
        node["properties"] = {name: _compact(part, definitions) for name, part in node["properties"].items()}
    return node


def describe_errors(error: ValidationError) -> str:
    """Names each wrong field and what is wrong with it, without repeating the input."""
    problems = error.errors(include_url=False, include_input=False)[:PROBLEMS_SHOWN]
    return "; ".join(f"{'.'.join(map(str, each['loc'])) or 'arguments'}: {each['msg']}" for each in problems)
