"""What a fork does with each table that belongs to a session. Apps declare theirs in `AppConfig.ready`."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from django.db import models
from django_stubs_ext import StrOrPromise

from opc_site.engine.models import RunRow, Session

if TYPE_CHECKING:
    from opc_site.engine.rewind.past import Past

Table = type[models.Model]

CARRIED: list[type[RunRow]] = []
CHOSEN: dict[Table, Callable[["Past"], Iterable[Any]]] = {}
LEFT: set[Table] = set()
REFUSED: dict[Table, StrOrPromise] = {}


def carry(*tables: type[RunRow]) -> None:
    """Their rows are copied as they were at the point. Only `engine.rows` may ever write them."""
    CARRIED.extend(tables)


def carry_chosen(table: Table, choose: Callable[["Past"], Iterable[Any]]) -> None:
    """For rows that never change. `choose` sees the carried rows, and those chosen before it was declared.

    It may raise Conflict to refuse the fork.
    """
    CHOSEN[table] = choose


def leave(*tables: Table) -> None:
    """A fork starts with none of their rows."""
    LEFT.update(tables)


def refuse(*tables: Table, because: StrOrPromise) -> None:
    """There can be no fork from a point at which they have a row."""
    REFUSED.update(dict.fromkeys(tables, because))


@cache
def owned() -> dict[Table, str]:
    """The tables whose rows are deleted with a session, each with its lookup of that session."""
    found: dict[Table, str] = {Session: "id"}
    for table in (queue := list(found)):
        for link in table._meta.get_fields(include_hidden=True):
            if isinstance(link, models.ForeignObjectRel) and link.on_delete is models.CASCADE:
                below: Any = link.related_model
                if below not in found:
                    found[below] = f"{link.field.name}__{found[table]}"
                    queue.append(below)
    return found


def undeclared() -> list[Table]:
    """A fork refuses these too, so that a forgotten table cannot make a wrong copy."""
    return [table for table in owned() if table not in {*CARRIED, *CHOSEN, *LEFT, *REFUSED}]
