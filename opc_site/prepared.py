"""Queries that are written with the ORM and compiled once.

Building a query costs Django about ten times what running it does. A query that every request or every turn
runs is therefore a function from its values to a queryset, under `@prepared`. Calling it gives the rows.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.utils import CursorWrapper
from django.db.models import QuerySet
from django.db.models.query import (
    FlatValuesListIterable,
    ModelIterable,
    get_related_populators,
)

P = ParamSpec("P")
Row = TypeVar("Row")
# Whether an argument is a collection, and how many values it gives the statement.
Shape = tuple[bool, int]


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Each argument is a string or a collection of strings, which `build` may only compare with a column,
    or test for being empty. The rows are model instances, with their `select_related` and
    annotations, or those of a `values_list`.
    """

    @cache
    def compiled(shapes: tuple[Shape, ...]) -> Compiled:
        marks: list[str] = []

        def mark() -> str:
            marks.append(f"prepared-{len(marks)}")
            return marks[-1]

        arguments = [
            [mark() for _ in range(length)] if listed else mark() if length else ""
            for listed, length in shapes
        ]
        return Compiled(build(*arguments), marks)  # type: ignore[arg-type,call-arg]

    @wraps(build)
    def run(*arguments: Any) -> list[Row]:
        values: list[str] = []
        shapes: list[Shape] = []
        for argument in arguments:
            if isinstance(argument, str):
                given = [argument] if argument else []
            elif not (given := _padded(argument)):
                return list(build(*arguments))  # type: ignore[call-arg]
            values += given
            shapes.append((not isinstance(argument, str), len(given)))
        return compiled(tuple(shapes)).rows(values)

    return run  # type: ignore[return-value]


def first(rows: list[Row]) -> Row | None:
    return rows[0] if rows else None


def _padded(values: Collection[str]) -> list[str]:
    """Repeats a value up to a power of two, so that a few statements serve lists of every length."""
    listed = list(values)
    return listed + listed[:1] * ((1 << (len(listed) - 1).bit_length()) - len(listed))


def _cursor() -> CursorWrapper:
    """On PostgreSQL it binds on the server, which then plans a statement once for each connection."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    cursor = connection.cursor()
    # Django's log of queries cannot read a planned one's text.
    if connection.vendor == "postgresql" and not connection.queries_logged:
        from django.db.backends.postgresql.base import ServerBindingCursor

        cursor.cursor = ServerBindingCursor(connection.connection)  # type: ignore[call-arg]
    return cursor


class Compiled:
    def __init__(self, queryset: Any, marks: Sequence[str]) -> None:
        self.compiler = compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.statement, self.parameters = compiler.as_sql()
        places = {mark: place for place, mark in enumerate(marks)}
        self.slots = [
            (slot, places[value])
            for slot, value in enumerate(self.parameters)
            if isinstance(value, str) and value in places
        ]
        if len({place for _slot, place in self.slots}) < len(marks):
            raise TypeError(f"An argument does not reach the statement unchanged: {self.statement}")
        columns = [column for column, _sql, _alias in compiler.select[: compiler.col_count]]
        self.converters = compiler.get_converters(columns)
        self.flat = queryset._iterable_class is FlatValuesListIterable
        self.model: Any = queryset.model if queryset._iterable_class is ModelIterable else None
        if self.model:
            self.names = [columns[place].target.attname for place in compiler.klass_info["select_fields"]]
            self.related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)  # type: ignore[call-arg]

    def rows(self, values: Sequence[str]) -> list[Any]:
        parameters = list(self.parameters)
        for slot, place in self.slots:
            parameters[slot] = values[place]
        with _cursor() as cursor:
            cursor.execute(self.statement, parameters)
            found: Iterable[Sequence[Any]] = cursor.fetchall()
        if self.converters:
            found = self.compiler.apply_converters(found, self.converters)
        if self.model:
            return [self._instance(row) for row in found]
        return [row[0] if self.flat else tuple(row[: self.compiler.col_count]) for row in found]

    def _instance(self, row: Sequence[Any]) -> Any:
        instance = self.model.from_db(DEFAULT_DB_ALIAS, self.names, row[: len(self.names)])
        for related in self.related:
            related.populate(row, instance)
        for name, place in self.compiler.annotation_col_map.items():
            setattr(instance, name, row[place])
        return instance
