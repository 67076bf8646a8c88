"""YAML from other people, read within limits into dicts, lists, text and None.

Every scalar stays text, so that an agent named `No` or `1.10` keeps its name. The values are built from the
parser's events, so input that is too deep or too large is refused before it is held in memory.
"""

import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import yaml
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.errors import TooLarge

NULLS = {"", "~", "null", "Null", "NULL"}
TAGS = {None, "!"} | {
    f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "map", "seq")
}
# What an alias of long text counts for, since whoever reads it may copy it.
CHARACTERS_A_VALUE = 100


def read_yaml(text: str) -> list[Any]:
    """The documents in `text`, without empty ones. Raises ValidationError or TooLarge."""
    events = yaml.parse(text, yaml.CSafeLoader)
    builder = _Builder(events)
    try:
        documents = [
            builder.value(next(events), 1) for event in events if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as error:
        # The parser looks ahead within a line, and may reach a limit of its own first.
        raise _too_deep() if "nesting depth" in str(error.problem) else _explained(error, text) from None
    except yaml.YAMLError:
        raise ValidationError(_("This is not valid YAML: it has a control character in it.")) from None
    return [document for document in documents if document is not None]


def _explained(error: Any, text: str) -> ValidationError:
    """The usual slips, in plainer words than the parser's."""
    last = error.problem_mark.line
    # A key that lacks its space is noticed only on the next line.
    before = max(last - 1, 0)
    for number, line in enumerate(islice(io.StringIO(text), before, last + 1), before):
        if re.match(r" *+\t", line):
            return _not_yaml(number, _("it is indented with a tab, where YAML takes spaces"))
        if re.match(r"[- ]*+([\w-]++:)?\xa0", line):
            return _not_yaml(number, _("it has a no-break space, where YAML takes a plain one"))
    if error.problem.startswith("mapping values are not allowed"):
        return _not_yaml(last, _("a value has a colon in it, and needs quotation marks"))
    return _not_yaml(last, error.problem)


def _not_yaml(line: int, problem: str) -> ValidationError:
    return ValidationError(
        _("Line %(line)d is not valid YAML: %(problem)s.") % {"line": line + 1, "problem": problem}
    )


def _too_deep() -> TooLarge:
    return TooLarge(_("YAML can be nested at most %d deep.") % limits.YAML_DEPTH)


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.count = 0
        self.deepest = 0
        # For each anchor: its value, how many values that is, and how deep it goes.
        self.anchors: dict[str, tuple[Any, int, int]] = {}

    def value(self, event: Any, depth: int) -> Any:
        line = event.start_mark.line
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise _not_yaml(line, _("nothing above it is named &%s") % event.anchor)
            value, size, height = self.anchors[event.anchor]
            self._take(size, depth + height)
            return value
        if event.tag not in TAGS:
            raise _not_yaml(line, _("the tag %s is not read here") % event.tag[:100])
        count, deepest, self.deepest = self.count, self.deepest, 0
        self._take(1, depth)
        if isinstance(event, yaml.ScalarEvent):
            self._take(len(event.value) // CHARACTERS_A_VALUE, depth)
            value = None if event.implicit[0] and event.value in NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(child, depth + 1) for child in self._children()]
        else:
            value = self._mapping(depth)
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - count, self.deepest - depth
        self.deepest = max(self.deepest, deepest)
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self._children():
            key, value = self.value(event, depth + 1) or "", self.value(next(self.events), depth + 1)
            if not isinstance(key, str):
                raise _not_yaml(event.start_mark.line, _("a key must be text"))
            if key == "<<":
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise _not_yaml(event.start_mark.line, _("only a mapping can be merged"))
                    merged = source | merged
            elif own.setdefault(key, value) != value:
                raise _not_yaml(event.start_mark.line, _("“%s” is given twice, with two values") % key[:100])
        return merged | own

    def _take(self, size: int, depth: int) -> None:
        self.count += size
        self.deepest = max(self.deepest, depth)
        if depth > limits.YAML_DEPTH:
            raise _too_deep()
        if self.count > limits.YAML_VALUES:
            raise TooLarge(
                _("YAML can hold at most %s values, counting what its aliases stand for.")
                % f"{limits.YAML_VALUES:,}"
            )
