"""What differs between databases: how to connect read-only, how to stop a statement, and how to read a column."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy import func
from sqlalchemy.types import NullType, TypeEngine

from graph_service.query import tree
from graph_service.query.dates import PERIOD_LENGTHS
from graph_service.query.functions import fitted
from graph_service.query.tree import Kind, Notation, Operator, Scalar
from graph_service.query.values import (
    ENDLESS,
    ISO_DATE_PATTERN,
    MIDNIGHT,
    NUMBER_PATTERN,
    ZONED_DATE_PATTERN,
    read_date,
    read_number,
)
from graph_service.stores.records import as_value
from graph_service.stores.relational.dialects import Dialect, Sql, Term, arithmetic, joined_text, raw, substr
from graph_service.stores.relational.terms import ORDERINGS, as_kind, supported, term
from graph_service.stores.sql.schema.tables import DATED, NUMERIC, ColumnType, Quirks, Table
from jev_graph import Value
from service_runtime.language.units import UNITS

# A longer blob is shown as its first bytes and its size.
SHOWN_BYTES = 32
CONNECT_SECONDS = 5
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# A format for each unit of `Backend.moment`, in MySQL's letters, which are C's but for the minutes.
MOMENTS = {"year": "%Y", "month": "%Y-%m", "day": "%Y-%m-%d", "second": "%Y-%m-%dT%H:%i:%S"}
# The first that fits.
_TYPES: tuple[tuple[Any, ColumnType], ...] = (
    (sa.Boolean, "boolean"),
    (sa.Integer, "integer"),
    (sa.Float, "real"),
    (sa.Numeric, "decimal"),
    (sa.Enum, "other"),
    (sa.Uuid, "uuid"),
    (sa.String, "text"),
    (sa.DateTime, "timestamp"),
    (sa.Date, "date"),
    ((sa.LargeBinary, sa.BINARY, sa.VARBINARY), "blob"),
    ((sa.JSON, sa.ARRAY), "nested"),
)


def untyped(values: Sequence[Any]) -> Any:
    """For IN. With no type of ours on them, the database reads them as its column's."""
    return sa.bindparam(None, list(values), NullType(), expanding=True)


def decode_loose(value: Any) -> Value:
    return value if isinstance(value, str) else fitted(value)


def decode_flag(value: Any) -> Value:
    """Of a boolean column that lets other values in."""
    return bool(value) if isinstance(value, int) and value in (0, 1) else decode_loose(value)


class Backend(Dialect):
    """Standard SQL, for a database that we know nothing more of. It compares text by its own collation."""

    # The column that tells apart the rows of a table with no key, and its type.
    row_id: tuple[str, ColumnType] | None = None
    # Whether the database ends a slow statement itself, once told to.
    times_itself = False
    # Whether a declared foreign key is sure to hold.
    enforces_keys = False
    # Whether no other process can write while we have a connection.
    locks_out_writers = False
    # Whether its booleans are small numbers, which some columns use as such.
    counts_in_booleans = False
    # A cheap statement whose rows change when the tables' columns or keys do.
    layout_statement = ""
    # Whether it has no indexes and may be huge, so that only a caller's own request may read all of a large table.
    scans = False

    def engine(self, url: sa.URL, seconds: float, **pooling: Any) -> sa.Engine:
        return sa.create_engine(url, **pooling)

    def stop(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        """Ends the statement that the driver's connection is running, from another thread."""
        if cancel := getattr(cursor, "cancel", None):
            cancel()

    def failure(self, error: BaseException) -> str:
        """Of a driver's error: "credentials", "denied", "timeout", "unavailable", "range" (past a limit) or none."""
        return ""

    def prepare(self, connection: sa.Connection) -> None:
        """Learns what this server can do."""

    def schemas(self, connection: sa.Connection) -> Sequence[str | None]:
        """Those read unless the configuration names some."""
        return [None]

    def internal_tables(self, connection: sa.Connection, schema: str | None) -> set[str]:
        """Those that only store parts of others."""
        return set()

    def estimates(self, connection: sa.Connection, schema: str | None) -> dict[str, int]:
        """Tables' numbers of rows, where counting is slow and the database has statistics."""
        return {}

    def estimate(self, connection: sa.Connection, table: Table) -> int:
        """As `estimates`, where a database that `scans` takes a statement for each table. 0 if it has none."""
        return 0

    def quirks(self, connection: sa.Connection, schema: str | None) -> Quirks:
        return Quirks()

    def indexes(self, text: str) -> bool:
        """Whether any bare column of text can be compared with it, which is what lets an index find it."""
        return True

    def has_row_id(self, connection: sa.Connection, schema: str | None, name: str) -> bool:
        return self.row_id is not None

    def column_type(self, declared: TypeEngine[Any]) -> ColumnType:
        return next((name for kind, name in _TYPES if isinstance(declared, kind)), "other")

    def digest(self, columns: Sequence[tuple[Sql, ColumnType]]) -> Sql | None:
        """A short hash of their values, as text. A database that `scans` has one."""
        return None

    def hex(self, blob: Sql) -> Sql | None:
        """Of its first SHOWN_BYTES, in lower case."""
        return None

    def matches(self, text: Sql, pattern: str) -> Sql | None:
        """Whether all of the text does."""
        return None

    def plain_number(self, text: Sql) -> Sql:
        """Without all but digits, the sign and the point."""
        return func.regexp_replace(text, raw("'[^-0-9.]'"), raw("''"), raw("'g'"))

    def moment(self, instant: Sql, unit: str = "second") -> Sql | None:
        """A date or a timestamp as a date's text, or as that of its year, month or day."""
        return None

    def parsed(self, text: Sql) -> Sql:
        """From "2024-03-01 10:30:00"."""
        return sa.cast(text, sa.DateTime())

    def plus(self, instant: Sql, amount: Sql, unit: str) -> Sql | None:
        """So many months, days or seconds later."""
        return None

    def in_zone(self, instant: Sql, zone: str) -> Sql | None:
        """A timestamp in UTC as the zone's clocks show it."""
        return None

    def bounded(self, instant: Sql) -> Sql:
        """With the infinities as `values.ENDLESS` has them."""
        return instant

    def interval_seconds(self, interval: Sql) -> Sql | None:
        """As `durations.read_duration`."""
        return None

    def _local(self, instant: Sql | None, zone: str) -> Sql | None:
        instant = instant if instant is None or zone in ("", "UTC") else self.in_zone(instant, zone)
        return None if instant is None or (text := self.moment(instant)) is None else self.exact(text)

    def since_1970(self, seconds: Sql, zone: str) -> Sql | None:
        return self._local(self.plus(self.parsed(raw("'1970-01-01 00:00:00'")), seconds, "second"), zone)

    def read_zoned(self, text: Sql, notation: Notation, zone: str) -> Sql | None:
        written, is_zoned = self.read_text(text, "date", notation), self.matches(text, ZONED_DATE_PATTERN)
        if written is None or is_zoned is None:
            return None

        def from_end(back: int, length: int) -> Sql:
            return func.substr(text, arithmetic(self.length(text), "-", raw(str(back - 1))), raw(str(length)))

        def west(back: int) -> tuple[Sql, Sql]:
            """Of an offset such as -05, -0500 or -05:00, which is `back` characters long."""
            seconds = arithmetic(self.whole(from_end(back - 1, 2)), "*", raw("3600"))
            if back > len("-05"):
                seconds = arithmetic(seconds, "+", arithmetic(self.whole(from_end(2, 2)), "*", raw("60")))
            sign = sa.case((from_end(back, 1) == raw("'-'"), raw("1")), else_=raw("-1"))
            return from_end(back, 1).in_([raw("'-'"), raw("'+'")]), arithmetic(sign, "*", seconds)

        to_utc = sa.case(west(6), west(5), west(3), else_=raw("0"))
        moved = self._local(self.plus(self.instant(term(written, "date")), to_utc, "second"), zone)
        return None if moved is None else sa.case((is_zoned, moved), else_=written)

    def instant(self, date: Term) -> Sql:
        if date.instant is not None:
            return date.instant
        # A day that the month lacks runs on into the next, where a cast would fail.
        first = self.parsed(joined_text(substr(date.sql, 1, 8), raw("'01 '"), substr(date.sql, 12)))
        days = arithmetic(self.whole(substr(date.sql, 9, 2)), "-", raw("1"))
        return sa.case((date.sql >= raw("'0001'"), supported(self.plus(first, days, "day"))))

    def period(self, unit: str, date: Term) -> Sql:
        return super().period(unit, date) if date.instant is None else supported(self.moment(date.instant, unit))

    def monday(self, date: Term) -> Sql | None:
        return self.moment(func.date_trunc(raw("'week'"), self.instant(date)), "day")

    def shifted(self, date: Term, count: int, unit: str) -> tuple[Sql, Sql | None] | None:
        moved = supported(self.plus(self.instant(date), raw(f"({count})"), unit))
        instant = sa.case((sa.extract("year", moved).between(raw("1"), raw("9999")), moved))
        return supported(self.moment(instant)), instant

    def read_text(self, text: Sql, kind: Kind, notation: Notation) -> Sql | None:
        # A currency sign that the database's encoding lacks is in none of its text.
        pattern = "".join(filter(self.holds, NUMBER_PATTERN)) if kind == "number" else ISO_DATE_PATTERN
        if (fits := self.matches(text, pattern)) is None or notation != "iso":
            return None
        if kind == "number":
            return sa.case((fits, self.real(self.plain_number(text))))

        part = partial(substr, text)
        day, gap = part(1, 10), raw("'T'")
        moment = sa.case(
            (self.length(text) == raw("10"), day.concat(raw(f"'{MIDNIGHT}'"))),
            (part(17, 1) == raw("':'"), day.concat(gap).concat(part(12, 8))),
            else_=day.concat(gap).concat(part(12, 5)).concat(raw("':00'")),
        )
        return self.exact(sa.case((fits, moment)))

    def packed(self, columns: Sequence[Sql]) -> Sql:
        """As the text of a key: see `keys.key_text`."""
        texts = [self.as_text(column) for column in columns]
        if len(texts) == 1:
            return self.exact(texts[0])
        for plain, escaped in (("%", "%25"), (",", "%2C")):
            texts = [func.replace(t, sa.literal(plain), sa.literal(escaped), type_=sa.Unicode()) for t in texts]
        whole = texts[0]
        for text in texts[1:]:
            whole = whole.concat(raw("','")).concat(text)
        return self.exact(whole)

    def blob_size(self, blob: Sql) -> Sql:
        return func.octet_length(blob)

    def shown_blob(self, blob: Sql) -> Sql:
        if (digits := self.hex(blob)) is None:
            return sa.case((blob.is_not(None), raw("'(binary)'")))
        start, size = sa.type_coerce(digits, sa.Unicode()), self.blob_size(blob)
        cut = start.concat(raw("'... ('")).concat(self.as_text(size)).concat(raw("' bytes)'"))
        return sa.case((size > raw(str(SHOWN_BYTES)), cut), else_=start)

    def stored(self, column: Sql, declared: ColumnType) -> Term:
        """A column's value as a property. Both a node's properties and a query's cells are read through this."""
        if declared == "single":
            # 0.1 as it was written, and not the nearest double to the nearest single.
            return term(self.finite(self.real(self.as_text(column))), "number")
        if declared in NUMERIC:
            is_whole = declared == "integer"
            return term(column if is_whole else self.finite(column), "number", column, is_whole)
        if declared == "boolean":
            return term(sa.case((column == sa.false(), raw("0")), (column.is_not(None), raw("1"))), "boolean")
        if declared in ("date", "nested"):
            return Term((column,), f"stored {declared}", as_value, retype=self.retyping(declared))
        if declared == "text":
            return term(self.exact(column), "text", column)
        return term(self.exact(self.shown_blob(column) if declared == "blob" else self.as_text(column)), "text")

    def typed(self, column: Sql, declared: ColumnType, read: tree.Typed) -> Term:
        stored = self.stored(column, declared)
        if declared in DATED and read.kind == "date":
            moves = declared == "instant" and read.zone not in ("", "UTC")
            instant = self.bounded(supported(self.in_zone(column, read.zone)) if moves else column)
            return replace(term(self.exact(supported(self.moment(instant))), "date", column), instant=instant)
        if declared == "interval" and read.notation == "duration":
            return term(supported(self.interval_seconds(column)), "number")
        if declared == "date":
            stored = term(self.exact(self.as_text(column)), "text")
        return as_kind(stored, read, self)

    def retyping(self, declared: ColumnType) -> Callable[[Sql, tree.Typed], Term]:
        return lambda column, read: replace(self.typed(column, declared, read), indexed=None)

    def keeps_whole(self, declared: ColumnType) -> bool:
        """Whether `key_part` gives a whole number."""
        return declared == "integer"

    def key_part(self, column: Sql, declared: ColumnType) -> Sql:
        """A whole number, or else text."""
        stored = self.stored(column, declared)
        return stored.sql if declared == "integer" or stored.space == "text" else self.exact(self.as_text(stored.sql))

    def key_values(self, declared: ColumnType, texts: Sequence[str]) -> list[Any] | None:
        """What to look for in a key column's index, or None if that cannot be told from the texts."""
        if declared in NUMERIC - {"single"}:
            numbers = [read_number(text) for text in texts]
            return None if None in numbers else numbers
        if declared == "uuid":
            return [*filter(_UUID.fullmatch, texts)]
        if declared in DATED:
            return list(texts) if all(_instant(read_date(text, "iso")) for text in texts) else None
        return list(texts) if declared == "text" and all(map(self.indexes, texts)) else None

    def narrowing(self, sign: Operator, value: Term, constants: Sequence[Scalar]) -> Sql | None:
        if value.indexed is None or sign not in ORDERINGS:
            return None
        if value.space != "date":
            fits = sign == "=" and all(self.holds(str(each)) and self.indexes(str(each)) for each in constants)
            return value.indexed.in_(untyped(constants)) if fits else None
        first, last = _instant(str(min(constants))), _instant(str(max(constants)))
        if not (first and last):
            return None
        # A timestamp may have a fraction of a second.
        bounds = value.indexed >= _moment(first), value.indexed < _moment(last + timedelta(seconds=1))
        return sa.and_(*bounds) if sign == "=" else bounds[sign in ("<", "<=")]

    def date_part(self, name: str, date: Term) -> Sql:
        if date.instant is None or name not in PERIOD_LENGTHS:
            return super().date_part(name, date)
        return self.whole(sa.extract(name, date.instant))


def within_the_calendar(instant: Sql) -> Sql:
    """`Backend.bounded`, for a database that has `isfinite`."""
    last, first = (raw(f"TIMESTAMP '{date.replace('T', ' ')}'") for date in ENDLESS.values())
    return sa.case((func.isfinite(instant), instant), (instant > last, last), (instant < first, first))


def month_excess(months: Sql) -> Sql:
    """In seconds. A database counts 30 days for each month beyond the whole years."""
    return arithmetic(months, "*", raw(f"{UNITS['month'].size - 30 * UNITS['d'].size:.0f}"))


def _instant(text: str | None) -> datetime | None:
    try:
        found = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return found if found.year < datetime.max.year else None


def _moment(instant: datetime) -> Any:
    return sa.bindparam(None, instant, sa.DateTime())
