"""Trino, and through it whatever its catalogs hold."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date as Day
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import func
from sqlalchemy.types import TypeEngine
from trino.exceptions import TrinoAuthError, TrinoQueryError

from graph_service.query import tree
from graph_service.query.reference.source import batches
from graph_service.query.tree import Operator, Scalar
from graph_service.stores.relational.dialects import Sql, Term, joined_text, raw
from graph_service.stores.relational.terms import ORDERINGS, term
from graph_service.stores.sql.backends import MOMENTS, SHOWN_BYTES, Backend
from graph_service.stores.sql.backends.trino_dialect import DRIVER, TIMESTAMP
from graph_service.stores.sql.schema.tables import DATED, ColumnType, Table
from jev_graph import InvalidArgumentError

_PAST_LIMITS = re.compile(
    "NUMERIC_VALUE_OUT_OF_RANGE|INVALID_CAST_ARGUMENT|COMPILER_ERROR|QUERY_(TEXT_TOO_LARGE|HAS_TOO_MANY_STAGES)"
)
_LOST_NODE = re.compile(
    "REMOTE_(HOST_GONE|TASK_(ERROR|MISMATCH))|TOO_MANY_REQUESTS_FAILED|PAGE_TRANSPORT_(ERROR|TIMEOUT)"
    "|NO_NODES_AVAILABLE|SERVER_(SHUTTING_DOWN|STARTING_UP)"
)
_UNPLANNED = re.compile("correlated subquery|LIMIT >", re.IGNORECASE)
# A function takes at most 127.
_MOST_ARGUMENTS = 100
_URL = "Trino's URL is trino://USER@HOST:PORT/CATALOG/SCHEMA, and its options other than text are JSON"


class TrinoBackend(Backend):
    scans = True

    def engine(self, url: sa.URL, seconds: float, **pooling: Any) -> sa.Engine:
        if url.host and url.database:
            with suppress(ValueError):
                return sa.create_engine(url.set(drivername=DRIVER), **pooling)
        raise InvalidArgumentError("INVALID_CONFIG", _URL)

    def failure(self, error: BaseException) -> str:
        if not isinstance(error, TrinoQueryError):
            return "credentials" if isinstance(error, TrinoAuthError) or re.match("error 40[13]", str(error)) else ""
        if error.error_name == "PERMISSION_DENIED":
            return "denied"
        if _LOST_NODE.fullmatch(error.error_name or ""):
            return "unavailable"
        is_unplanned = error.error_name == "NOT_SUPPORTED" and _UNPLANNED.search(error.message)
        return "range" if is_unplanned or _PAST_LIMITS.fullmatch(error.error_name or "") else ""

    def schemas(self, connection: sa.Connection) -> Sequence[str | None]:
        driver: Any = connection.connection.driver_connection
        names = [driver.schema.lower()] if driver.schema else sa.inspect(connection).get_schema_names()
        return sorted(set(names) - {"information_schema"})

    def estimate(self, connection: sa.Connection, table: Table) -> int:
        name = ".".join(map(connection.dialect.identifier_preparer.quote_identifier, (table.schema or "", table.name)))
        try:
            rows = connection.exec_driver_sql(f"SHOW STATS FOR {name}").all()
        except sa.exc.DBAPIError:
            return 0
        return max((round(row.row_count) for row in rows if row.row_count), default=0)

    def column_type(self, declared: TypeEngine[Any]) -> ColumnType:
        if isinstance(declared, sa.DateTime) and declared.timezone:
            return "instant"
        return "single" if isinstance(declared, sa.REAL) else super().column_type(declared)

    def digest(self, columns: Sequence[tuple[Sql, ColumnType]]) -> Sql:
        hashes = [func.coalesce(func.xxhash64(self._bytes(*each)), raw("X'00'")) for each in columns]
        whole = raw("X''")
        for some in batches(hashes, _MOST_ARGUMENTS):
            whole = func.xxhash64(func.concat(whole, *some))
        return func.lower(func.to_hex(whole))

    def _bytes(self, column: Sql, declared: ColumnType) -> Sql:
        """A double is slow to write as text."""
        if declared in ("real", "single"):
            return func.to_ieee754_64(self.real(column))
        if declared == "integer":
            return func.to_big_endian_64(self.whole(column))
        return column if declared == "blob" else func.to_utf8(self.as_text(column))

    def stored(self, column: Sql, declared: ColumnType) -> Term:
        if declared == "integer":
            # Arithmetic keeps its operands' width, however narrow.
            return term(self.whole(column), "number", column, whole=True)
        if declared in ("timestamp", "instant"):
            text = func.regexp_replace(self.as_text(_in_utc(column, declared)), raw("'[.]?0*$'"))
            return term(joined_text(text, raw("'+00'")) if declared == "instant" else text, "text")
        if declared == "other":
            # A CHAR is padded.
            return term(func.rtrim(self.as_text(column), raw("' '")), "text")
        stored = super().stored(column, declared)
        return replace(stored, decode=lambda value: stored.decode(_plain(value))) if declared == "nested" else stored

    def typed(self, column: Sql, declared: ColumnType, read: tree.Typed) -> Term:
        if declared not in DATED or read.kind != "date":
            return super().typed(column, declared, read)
        instant = _in_utc(column, declared)
        if declared == "instant" and read.zone not in ("", "UTC"):
            instant = self.in_zone(instant, read.zone)
        return replace(term(self.moment(instant), "date", column), instant=instant)

    def key_values(self, declared: ColumnType, texts: Sequence[str]) -> list[Any] | None:
        """It reads no text as another type."""
        return None if declared in {"uuid", *DATED} else super().key_values(declared, texts)

    def narrowing(self, sign: Operator, value: Term, constants: Sequence[Scalar]) -> Sql | None:
        """A test of the bare column lets a connector skip partitions and files."""
        if value.indexed is None or sign not in ORDERINGS:
            return None
        if value.space == "number":
            plain = [*map(self.constant, constants)]
            return value.indexed.in_(plain) if sign == "=" else value.indexed.bool_op(sign)(plain[0])
        if value.space != "date":
            return super().narrowing(sign, value, constants)
        try:
            # A day to spare each way, for a client whose session has another time zone.
            first = Day.fromisoformat(str(min(constants))[:10]) - timedelta(days=1)
            end = Day.fromisoformat(str(max(constants))[:10]) + timedelta(days=2)
        except (ValueError, OverflowError):
            return None
        bounds = value.indexed >= raw(f"DATE '{first}'"), value.indexed < raw(f"DATE '{end}'")
        return sa.and_(*bounds) if sign == "=" else bounds[sign in ("<", "<=")]

    def whole(self, digits: Sql) -> Sql:
        return sa.cast(digits, sa.BigInteger())

    def finite(self, number: Sql) -> Sql:
        return sa.case((func.is_finite(number), number))

    def truncated(self, number: Sql) -> Sql:
        return func.truncate(number)

    def rounded(self, number: Sql, nudged: Sql, digits: Sql) -> Sql:
        places = sa.cast(digits, sa.Integer())
        # To round to hundreds it divides by 0.01, which may leave a fraction.
        return func.round(func.round(nudged, places), func.greatest(places, raw("0")))

    def remainder(self, number: Term, divisor: Term) -> Sql:
        return func.mod(number.sql, func.nullif(divisor.sql, raw("0")))

    def lowered(self, text: Sql) -> Sql:
        return func.lower(text)

    def uppered(self, text: Sql) -> Sql:
        return func.upper(text)

    def trimmed(self, text: Sql) -> Sql:
        return func.trim(text, raw("' '"))

    def replaced(self, text: Sql, old: Sql, new: Sql) -> Sql:
        """It would put the new text between all letters, were the old one empty."""
        return func.replace(text, sa.case((old == raw("''"), new), else_=old), new)

    def position(self, text: Sql, part: Sql) -> Sql:
        return func.strpos(text, part)

    def matches(self, text: Sql, pattern: str) -> Sql:
        return func.regexp_like(text, sa.literal(rf"\A({pattern})\z"), type_=sa.Boolean())

    def plain_number(self, text: Sql) -> Sql:
        return func.regexp_replace(text, raw("'[^-0-9.]'"))

    def hex(self, blob: Sql) -> Sql:
        return func.lower(func.to_hex(func.substr(blob, raw("1"), raw(str(SHOWN_BYTES)))))

    def blob_size(self, blob: Sql) -> Sql:
        return func.length(blob)

    def moment(self, instant: Sql, unit: str = "second") -> Sql:
        return func.date_format(instant, raw(f"'{MOMENTS[unit]}'"))

    def plus(self, instant: Sql, amount: Sql, unit: str) -> Sql:
        return func.date_add(raw(f"'{unit}'"), amount, instant)

    def in_zone(self, instant: Sql, zone: str) -> Sql:
        return sa.cast(func.at_timezone(func.with_timezone(instant, raw("'UTC'")), self.constant(zone)), TIMESTAMP)

    def seconds(self, date: Term) -> Sql:
        second = func.date_trunc(raw("'second'"), self.instant(date))
        return func.date_diff(raw("'second'"), raw("TIMESTAMP '1970-01-01 00:00:00'"), second)

    def weekday(self, date: Term) -> Sql:
        return func.day_of_week(self.instant(date))


def _plain(value: Any) -> Any:
    """With each ROW as the list of its fields."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [*map(_plain, value)] if isinstance(value, list | tuple) else value


def _in_utc(column: Sql, declared: ColumnType) -> Sql:
    """With no zone, so that the session's plays no part."""
    return sa.cast(func.at_timezone(column, raw("'UTC'")) if declared == "instant" else column, TIMESTAMP)
