"""Where databases differ in meaning. Each is made to compare and to read text as the reference does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import sqlalchemy as sa
from sqlalchemy import func
from sqlalchemy.types import NullType

from graph_service.query.dates import DATE_PARTS, PERIOD_LENGTHS
from graph_service.query.functions import SPARE_DECIMALS, pattern_parts
from graph_service.query.tree import Kind, Notation, Operator, Scalar, Typed
from jev_graph import Value

Sql: TypeAlias = sa.ColumnElement[Any]


@dataclass(frozen=True)
class Term:
    """A value in SQL. It takes one column, except for the id of a row whose key has several.

    `decode` is given those columns' values, unless the first is null. Terms can be equal only if they share a `space`.
    """

    columns: tuple[Sql, ...]
    space: str
    decode: Callable[..., Value]
    # The bare column that the value was read from, if its index can find that value.
    indexed: Sql | None = None
    # A date as the database's own type, if that is at hand.
    instant: Sql | None = None
    # Whether it is sure to be a whole number.
    whole: bool = False
    # How a value as stored is read as a kind, once it is a cell of a source.
    retype: "Callable[[Sql, Typed], Term] | None" = None

    @property
    def sql(self) -> Sql:
        (only,) = self.columns
        return only

    def holding(self, *columns: Sql) -> Self:
        """Another value of the same sort."""
        return replace(self, columns=columns, indexed=None, instant=None)


def raw(text: str) -> Sql:
    """Fixed SQL of our own. Users' text goes through `Dialect.constant`."""
    return sa.literal_column(text)


def arithmetic(left: Sql, sign: str, right: Sql) -> Sql:
    """With Python's operators, SQLAlchemy would join what it takes for text, and cast what it takes for whole."""
    return sa.Grouping(left.op(sign, return_type=NullType())(right))


def joined_text(*texts: Sql) -> Sql:
    whole: Sql = sa.type_coerce(texts[0], sa.Unicode())
    for text in texts[1:]:
        whole = whole.concat(text)
    return whole


def substr(text: Sql, *places: int) -> Sql:
    return func.substr(text, *(raw(str(place)) for place in places), type_=sa.Unicode())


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

    def whole(self, digits: Sql) -> Sql:
        return sa.cast(digits, sa.Integer())

    def finite(self, number: Sql) -> Sql:
        return number

    def floor(self, number: Sql) -> Sql:
        return func.floor(number)

    def truncated(self, number: Sql) -> Sql:
        return func.trunc(number)

    def rounded(self, number: Sql, nudged: Sql, digits: Sql) -> Sql | None:
        """`nudged` is the number as a double that is never just on a half."""
        return None

    def remainder(self, number: Term, divisor: Term) -> Sql | None:
        return func.mod(number.sql, func.nullif(divisor.sql, raw("0"))) if number.whole and divisor.whole else None

    def as_text(self, value: Sql) -> Sql:
        return sa.cast(value, sa.Unicode())

    def digits(self, number: Term) -> Sql | None:
        return self.as_text(sa.cast(number.sql, sa.BigInteger())) if number.whole else None

    def exact(self, text: Sql) -> Sql:
        """So that it compares by code point."""
        return text

    def lowered(self, text: Sql) -> Sql | None:
        return None

    def uppered(self, text: Sql) -> Sql | None:
        return None

    def trimmed(self, text: Sql) -> Sql:
        return func.trim(text)

    def replaced(self, text: Sql, old: Sql, new: Sql) -> Sql:
        return func.replace(text, old, new)

    def position(self, text: Sql, part: Sql) -> Sql | None:
        """From 1, or 0 if the text does not hold the part."""
        return None

    def length(self, text: Sql) -> Sql:
        return func.length(text)

    def like(self, text: Sql, pattern: str) -> Sql:
        # Databases differ on how a backslash is written.
        parts = (f"!{sign}" if sign in "%_!" and not wild else sign for sign, wild in pattern_parts(pattern))
        return text.like(self.constant("".join(parts)), escape="!")

    def holds(self, text: str) -> bool:
        """Whether the database could have this text, and so can be sent it."""
        return "\0" not in text

    def read_text(self, text: Sql, kind: Kind, notation: Notation) -> Sql | None:
        """The number or the date that the text spells, or null."""
        return None

    def read_zoned(self, text: Sql, notation: Notation, zone: str) -> Sql | None:
        """The date that the text spells, moved to the zone if it has an offset."""
        return None

    def since_1970(self, seconds: Sql, zone: str) -> Sql | None:
        """The date so many whole seconds later, in the zone or else in UTC."""
        return None

    def exact_sum(self, add: Callable[[Sql], Sql], number: Sql, scale: int) -> Sql:
        """Of numbers with `scale` decimals. Doubles add whole numbers with no error, so cents are added."""
        unit = raw(str(10**scale))
        total = self.real(add(arithmetic(self.real(number), "*", unit)))
        rounded = self.rounded(total, total, raw(str(SPARE_DECIMALS)))
        return arithmetic(total if rounded is None else rounded, "/", unit)

    def date_part(self, name: str, date: Term) -> Sql:
        start, length = DATE_PARTS[name]
        return self.whole(substr(date.sql, start + 1, length))

    def period(self, unit: str, date: Term) -> Sql:
        """Of a year, a month or a day."""
        return substr(date.sql, 1, PERIOD_LENGTHS[unit])

    def weekday(self, date: Term) -> Sql | None:
        return None

    def monday(self, date: Term) -> Sql | None:
        """The day on which its week began."""
        return None

    def seconds(self, date: Term) -> Sql | None:
        return None

    def shifted(self, date: Term, count: int, unit: str) -> tuple[Sql, Sql | None] | None:
        """Its text, and its instant if there is one."""
        return None

    def percentile(self, number: Sql, fraction: float) -> Sql | None:
        """The aggregate. Where there is none, windows do its work."""
        return None

    def deviation(self, number: Sql) -> Sql | None:
        """As `percentile`."""
        return func.stddev_samp(number)

    def narrowing(self, sign: Operator, value: Term, constants: Sequence[Scalar]) -> Sql | None:
        """A test of `value.indexed` that holds wherever the comparison with one of the constants does."""
        return None

    def packed(self, columns: Sequence[Sql]) -> Sql | None:
        """One value that differs wherever the columns do, and is null if the first is."""
        return None

    def ordering(self, value: Sql, descending: bool, missing_first: bool) -> list[Sql]:
        key = value.desc() if descending else value.asc()
        return [key.nulls_first() if missing_first else key.nulls_last()]
