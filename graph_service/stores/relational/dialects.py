"""Where databases differ in meaning. Each is made to compare and to read text as the reference does."""

import sqlite3
from collections.abc import Sequence
from typing import Any, TypeAlias

import sqlalchemy as sa
from sqlalchemy import func

from graph_service.query.tree import DateForms, Kind, Scalar
from graph_service.query.values import read_date, read_number

Sql: TypeAlias = sa.ColumnElement[Any]


def raw(text: str) -> Sql:
    """Fixed SQL of our own. Users' text goes through `Dialect.constant`."""
    return sa.literal_column(text)


class Dialect:
    """Standard SQL. A boolean is 0 or 1, and a date is its text. A method gives None for what it cannot do."""

    # Whether a sub-query in FROM may use the variables of the query around it.
    correlates_derived_tables = False

    def constant(self, value: Scalar) -> Sql:
        if isinstance(value, int):
            return sa.literal(int(value), sa.BigInteger())
        return sa.literal(value, sa.Double() if isinstance(value, float) else sa.Unicode())

    def null(self, kind: Kind) -> Sql:
        return sa.cast(sa.null(), sa.Integer() if kind in ("number", "boolean") else sa.Unicode(1))

    def real(self, number: Sql) -> Sql:
        return sa.cast(number, sa.Double())

    def wide(self, number: Sql) -> Sql:
        """As a type that arithmetic does not overflow before 64 bits."""
        return number

    def lowered(self, text: Sql) -> Sql | None:
        return None

    def position(self, text: Sql, part: Sql) -> Sql | None:
        """From 1, or 0 if the text does not hold the part."""
        return None

    def length(self, text: Sql) -> Sql:
        return func.length(text)

    def read_text(self, text: Sql, kind: Kind, dates: DateForms) -> Sql | None:
        """The number or the date that the text spells, or null."""
        return None

    def whole(self, digits: Sql) -> Sql:
        return sa.cast(digits, sa.Integer())

    def packed(self, columns: Sequence[Sql]) -> Sql | None:
        """One value that differs wherever the columns do, and is null if the first is."""
        return None

    def ordering(self, value: Sql, descending: bool) -> list[Sql]:
        return [(value.desc() if descending else value.asc()).nulls_last()]


class Sqlite(Dialect):
    """Its connections need `add_functions`."""

    correlates_derived_tables = True

    def null(self, kind: Kind) -> Sql:
        return raw("NULL")

    def lowered(self, text: Sql) -> Sql:
        return func.jev_lower(text)

    def position(self, text: Sql, part: Sql) -> Sql:
        return func.instr(text, part)

    def read_text(self, text: Sql, kind: Kind, dates: DateForms) -> Sql:
        return func.jev_date(text, self.constant(dates)) if kind == "date" else func.jev_number(text)


def add_functions(connection: sqlite3.Connection) -> None:
    """They live in the connection, not in the file. SQLite's own `lower` knows only ASCII."""
    for name, count, function in (
        ("jev_lower", 1, str.lower),
        ("jev_number", 1, read_number),
        ("jev_date", 2, read_date),
    ):
        connection.create_function(name, count, _of_text(function), deterministic=True)


def _of_text(function: Any) -> Any:
    return lambda text, *more: function(text, *more) if isinstance(text, str) else None
