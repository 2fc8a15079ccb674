"""SQLite's dialect, and the functions that it is given."""

import re
import sqlite3
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy import func

from graph_service.query.durations import read_duration
from graph_service.query.functions import FUNCTIONS, SPARE_DECIMALS, as_glob
from graph_service.query.tree import Kind, Notation
from graph_service.query.values import NUMBER_ORNAMENTS, in_zone, read_date, read_number
from graph_service.stores.relational.dialects import Dialect, Sql, Term, arithmetic, joined_text, raw, substr

# What SQLite says of a sum past 64 bits, of a statement past one of its limits, and if it was built with no maths.
BEYOND = re.compile(
    "integer overflow|too many|at most 64|too large|too big|stack overflow|too complex|no such function"
)
_MOMENT = "'%Y-%m-%dT%H:%M:%S'"
_REMEMBERED = 4_096


class Sqlite(Dialect):
    """Its connections need `add_functions`. If `portable` they do not, and it is right only for tidy values."""

    correlates_derived_tables, joins_on_any_value = True, False

    def __init__(self, portable: bool = False) -> None:
        self.portable = portable

    def null(self, kind: Kind) -> Sql:
        return raw("NULL")

    def floor(self, number: Sql) -> Sql:
        # SQLAlchemy puts a floor() of its own in the way, which fails on a null.
        return arithmetic(raw("0"), "-", func.ceiling(arithmetic(raw("0"), "-", number)))

    def rounded(self, number: Sql, nudged: Sql, digits: Sql) -> Sql:
        return sa.case((_is_whole(number), number), else_=func.round(nudged, digits))

    def remainder(self, number: Term, divisor: Term) -> Sql:
        exact = sa.and_(_is_whole(number.sql), _is_whole(divisor.sql)), arithmetic(number.sql, "%", divisor.sql)
        return sa.case(exact, else_=func.mod(number.sql, divisor.sql))

    def digits(self, number: Term) -> Sql:
        if number.whole or self.portable:
            return self.as_text(self.whole(number.sql) if number.whole else number.sql)
        return func.jev_digits(number.sql)

    def lowered(self, text: Sql) -> Sql:
        return func.lower(text) if self.portable else func.jev_lower(_bytes(text))

    def uppered(self, text: Sql) -> Sql:
        return func.upper(text) if self.portable else func.jev_upper(_bytes(text))

    def position(self, text: Sql, part: Sql) -> Sql:
        return func.instr(text, part)

    def like(self, text: Sql, pattern: str) -> Sql:
        return text.bool_op("GLOB")(self.constant(as_glob(pattern)))

    def read_text(self, text: Sql, kind: Kind, notation: Notation) -> Sql:
        if not self.portable:
            name = "number" if kind == "number" and notation == "iso" else notation
            return getattr(func, f"jev_{name}")(_bytes(text))  # type: ignore[no-any-return]
        if kind == "date":
            return func.strftime(raw(_MOMENT), substr(text, 1, 19))
        plain = text
        for ornament in NUMBER_ORNAMENTS:
            plain = func.replace(plain, self.constant(ornament), raw("''"))
        return sa.case((text.bool_op("GLOB")(raw("'*[0-9]*'")), sa.cast(plain, sa.Numeric())))

    def read_zoned(self, text: Sql, notation: Notation, zone: str) -> Sql:
        if self.portable:
            return func.strftime(raw(_MOMENT), text)
        return func.jev_zoned(_bytes(text), raw(f"'{notation}'"), self.constant(zone))

    def since_1970(self, seconds: Sql, zone: str) -> Sql:
        if zone and not self.portable:
            return func.jev_since_1970(seconds, self.constant(zone))
        return func.strftime(raw(_MOMENT), seconds, raw("'unixepoch'"))

    def exact_sum(self, add: Callable[[Sql], Sql], number: Sql, scale: int) -> Sql:
        if self.portable:
            return func.round(add(number), raw(str(scale)))
        unit = raw(f"1e{scale}")
        return arithmetic(func.round(add(arithmetic(number, "*", unit)), raw(str(SPARE_DECIMALS))), "/", unit)

    def weekday(self, date: Term) -> Sql:
        from_sunday = func.strftime(raw("'%w'"), date.sql, raw("'-1 day'"))
        return arithmetic(from_sunday, "+", raw("1"))

    def monday(self, date: Term) -> Sql:
        return func.date(date.sql, raw("'-6 days'"), raw("'weekday 1'"))

    def seconds(self, date: Term) -> Sql:
        return func.unixepoch(date.sql)

    def shifted(self, date: Term, count: int, unit: str) -> tuple[Sql, None]:
        def day(*changes: str) -> Sql:
            # The first change turns the 30th of February into a day of March.
            return func.date(date.sql, *(raw(f"'{change}'") for change in ("+0 days", *changes)))

        if unit == "second":
            moved: Sql = func.strftime(raw(_MOMENT), date.sql, raw(f"'{count:+} seconds'"))
        else:
            last = day("start of month", f"{count + 1:+} months", "-1 day")
            moved = joined_text(func.min(day(f"{count:+} months"), last), substr(date.sql, 11))
        return func.nullif(func.max(moved, raw("'0001'")), raw("'0001'")), None

    def deviation(self, number: Sql) -> None:
        return None


def _is_whole(number: Sql) -> Sql:
    return func.typeof(number) == raw("'integer'")


def _bytes(text: Sql) -> Sql:
    """Python would refuse to pass a function text that is not valid in its encoding."""
    return sa.cast(text, sa.LargeBinary())


def add_functions(connection: sqlite3.Connection, encoding: str = "UTF-8") -> None:
    """They live in the connection, not in the file. SQLite's own `lower` knows only ASCII."""

    def of_bytes(function: Callable[..., Any], *fixed: object) -> Callable[..., Any]:
        return lambda text, *more: None if text is None else function(text.decode(encoding, "replace"), *fixed, *more)

    functions: dict[str, Callable[..., Any]] = {
        "lower": of_bytes(str.lower),
        "upper": of_bytes(str.upper),
        "number": of_bytes(read_number),
        "duration": of_bytes(read_duration),
        "hours_minutes": of_bytes(read_duration, True),
        "zoned": of_bytes(read_date),
        "since_1970": lambda seconds, zone: None if seconds is None else in_zone(int(seconds), zone),
        "digits": lambda number: None if number is None else FUNCTIONS["digits"](number),
        # A column has few days, and the cache answers with no Python code run.
        **{forms: lru_cache(_REMEMBERED)(of_bytes(read_date, forms)) for forms in ("iso", "day_first", "month_first")},
    }
    for name, function in functions.items():
        connection.create_function(f"jev_{name}", -1, function, deterministic=True)
