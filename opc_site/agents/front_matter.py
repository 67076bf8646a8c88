"""Markdown that starts with fields between two lines of dashes, as people type them.

The fields are meant to be YAML, but the tools that use such files also take what is not: a colon in an
unquoted description, or examples that run over several lines. A field that is not YAML is read as text.
"""

import re
from contextlib import suppress
from textwrap import dedent
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.agents.plain_yaml import read_yaml
from opc_site.errors import TooLarge

OPENING = re.compile(r"[\s\ufeff]*+-{3,}+[^\S\n]*+\n")
CLOSING = re.compile(r"^(?:-{3,}+|\.\.\.)[^\S\n]*+$", re.MULTILINE)
FIELD = re.compile(r"([A-Za-z_][\w-]*+)[^\S\n]*+:(?!//)[^\S\n]*+(.*)", re.DOTALL)
# In prose, "[Beta]" is no list and "the #1 choice" has no comment in it.
PROSE = {"name", "title", "description"}
NOT_AS_YAML_READS_IT = re.compile(r"[\[{]|(?![\"'|>])(?:.*[^\S\n])?#\S")


def read_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """The fields and the body. Text with no front matter has no fields, and is all body.

    Values are text, None, lists and dicts, never numbers or dates. Raises ValidationError or TooLarge.
    """
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    opening = OPENING.match(text)
    if not opening:
        return {}, text.lstrip("\ufeff").strip()
    closing = CLOSING.search(text, opening.end())
    if not closing:
        if FIELD.match(text, opening.end()):
            raise ValidationError(_("The front matter is not closed. End it with a line of three dashes."))
        return {}, text.strip()
    if closing.start() - opening.end() > limits.FRONT_MATTER_CHARACTERS:
        raise TooLarge(
            _("Front matter can be at most %s characters.") % f"{limits.FRONT_MATTER_CHARACTERS:,}"
        )
    return _fields(dedent(text[opening.end() : closing.start()])), text[closing.end() :].strip()


def _fields(block: str) -> dict[str, Any]:
    typed = _as_typed(block)
    fields = _mapping(block) or {key: _value(key, value) for key, value in typed.items()}
    for key in PROSE & typed.keys():
        if NOT_AS_YAML_READS_IT.match(typed[key]):
            fields[key] = _text(typed[key])
    return fields


def _as_typed(block: str) -> dict[str, str]:
    """What follows each key, up to the next one. A speaker's name in an example is not a key.

    A stray line goes on with the field above it, unless that is the name.
    """
    fields: dict[str, list[str]] = {}
    lines: list[str] = []
    has_examples, in_example = "</example>" in block, False
    for line in block.split("\n"):
        if not in_example and (field := FIELD.match(line)):
            lines = fields[field[1]] = [field[2]]
        elif lines is fields.get("name") and line[:1].strip():
            lines = []
        elif in_example or not line.startswith("#"):
            lines.append(line)
        if has_examples and "example>" in line:
            opened, closed = line.rfind("<example>"), line.rfind("</example>")
            in_example = opened > closed
    return {key: "\n".join(lines) for key, lines in fields.items()}


def _mapping(block: str) -> dict[str, Any]:
    with suppress(ValidationError):
        match read_yaml(block):
            case [dict() as fields]:
                return fields
    return {}


def _value(key: str, typed: str) -> Any:
    spaced = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), typed)
    fields = _mapping(f"{key}: {spaced}")
    return fields[key] if list(fields) == [key] else _text(typed)


def _text(typed: str) -> str:
    lines = [line.strip() for line in typed.strip().split("\n")]
    if re.fullmatch(r"[|>][-+]?", lines[0]):
        del lines[0]
    text = "\n".join(lines)
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
