"""Where databases differ in meaning. Each is made to compare and to read text as the reference does."""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import sqlalchemy as sa
from sqlalchemy import func
from sqlalchemy.types import NullType

from graph_service.query.tree import DateForms, Kind, Operator, Scalar
from graph_service.query.values import read_date, read_number
from jev_graph import Value

Sql: TypeAlias = sa.ColumnElement[Any]

# Where each starts in a date's text, and its length.
_DATE_PARTS = {"year": ("1", "4"), "month": ("6", "2"), "day": ("9", "2"), "hour": ("12", "2")}


@dataclass(frozen=True)
class Term:
    """A value in SQL. It takes one column, except for the id of a row whose key has several.

    `decode` is given those columns' values, unless the first is null. Terms can be equal only if they share a `space`.
    `indexed` is the bare column that the value was read from, if its index can find that value.
    """

    columns: tuple[Sql, ...]
    space: str
    decode: Callable[..., Value]
    indexed: Sql | None = None

    @property
    def sql(self) -> Sql:
        (only,) = self.columns
        return only


def raw(text: str) -> Sql:
    """Fixed SQL of our own. Users' text goes through `Dialect.constant`."""
    return sa.literal_column(text)


def arithmetic(left: Sql, sign: str, right: Sql) -> Sql:
    """With Python's operators, SQLAlchemy would join what it takes for text, and cast what it takes for whole."""
    return sa.Grouping(left.op(sign, return_type=NullType())(right))


class Dialect:
    """Standard SQL. A boolean is 0 or 1, and a date is its text. A method gives None for what it cannot do."""

    # Whether a sub-query in FROM may use the variables of the query around it.
    correlates_derived_tables = False
    # Whether it can join on computed values without trying every pair of rows.
    joins_on_any_value = True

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

    def date_part(self, name: str, date: Term) -> Sql:
        return self.whole(func.substr(date.sql, *map(raw, _DATE_PARTS[name])))

    def seconds(self, date: Term) -> Sql | None:
        return None

    def narrowing(self, sign: Operator, value: Term, constants: Sequence[Scalar]) -> Sql | None:
        """A test of `value.indexed` that holds wherever the comparison with one of the constants does."""
        return None

    def packed(self, columns: Sequence[Sql]) -> Sql | None:
        """One value that differs wherever the columns do, and is null if the first is."""
        return None

    def ordering(self, value: Sql, descending: bool) -> list[Sql]:
        return [(value.desc() if descending else value.asc()).nulls_last()]


class Sqlite(Dialect):
    """Its connections need `add_functions`."""

    correlates_derived_tables, joins_on_any_value = True, False

    def null(self, kind: Kind) -> Sql:
        return raw("NULL")

    def lowered(self, text: Sql) -> Sql:
        return func.jev_lower(_bytes(text))

    def position(self, text: Sql, part: Sql) -> Sql:
        return func.instr(text, part)

    def seconds(self, date: Term) -> Sql:
        return func.unixepoch(date.sql)

    def read_text(self, text: Sql, kind: Kind, dates: DateForms) -> Sql:
        text = _bytes(text)
        return func.jev_date(text, self.constant(dates)) if kind == "date" else func.jev_number(text)


def _bytes(text: Sql) -> Sql:
    """Python would refuse to pass a function text that is not valid in its encoding."""
    return sa.cast(text, sa.LargeBinary())


def add_functions(connection: sqlite3.Connection, encoding: str = "UTF-8") -> None:
    """They live in the connection, not in the file. SQLite's own `lower` knows only ASCII."""

    def add(name: str, count: int, function: Callable[..., Any]) -> None:
        def of_bytes(text: bytes | None, *more: str) -> Any:
            return None if text is None else function(text.decode(encoding, "replace"), *more)

        connection.create_function(name, count, of_bytes, deterministic=True)

    add("jev_lower", 1, str.lower)
    add("jev_number", 1, read_number)
    add("jev_date", 2, read_date)
