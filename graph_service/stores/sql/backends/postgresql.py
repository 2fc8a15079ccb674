"""PostgreSQL."""

import re
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import event, func
from sqlalchemy.dialects import postgresql
from sqlalchemy.types import TypeEngine

from graph_service.query.tree import Scalar
from graph_service.stores.relational.dialects import Sql, Term, arithmetic, raw
from graph_service.stores.sql.backends import CONNECT_SECONDS, SHOWN_BYTES, Backend, month_excess, within_the_calendar
from graph_service.stores.sql.schema.tables import ColumnType, Quirks

_TID = re.compile(r"\([0-9]{1,9},[0-9]{1,4}\)")
# Which languages' letters the default collation can put in lower case depends on the database's locale.
_UNICODE_CASE = "und-x-icu"
_FAILURES = {"28": "credentials", "42501": "denied", "57014": "timeout", "22003": "range", "22008": "range"}
# As text, CHAR loses its padding.
_TYPES: tuple[tuple[Any, ColumnType], ...] = (
    (sa.REAL, "single"),
    (sa.CHAR, "other"),
    (sa.JSON, "json"),
    (postgresql.CITEXT, "caseless"),
    (postgresql.INTERVAL, "interval"),
)
_MOMENTS = {"year": "YYYY", "month": "YYYY-MM", "day": "YYYY-MM-DD", "second": 'YYYY-MM-DD"T"HH24:MI:SS'}
_RELATIONS = """SELECT c.relname, {} FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                WHERE n.nspname = coalesce(:schema, current_schema()) AND {}"""
_FOREIGN_KEYS = """SELECT c.relname, k.conname, far.nspname, k.convalidated FROM pg_constraint k
                   JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
                   JOIN pg_class f ON f.oid = k.confrelid JOIN pg_namespace far ON far.oid = f.relnamespace
                   WHERE n.nspname = coalesce(:schema, current_schema())"""
_LAYOUT = """SELECT md5(string_agg(part, ',' ORDER BY part)) FROM (
                 SELECT concat_ws(' ', c.oid, c.relname, a.attname, a.atttypid) FROM pg_class c
                 JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_namespace n ON n.oid = c.relnamespace
                 WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND a.attnum > 0 AND NOT c.relispartition
                 AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
                 UNION ALL SELECT concat_ws(' ', k.oid, k.convalidated) FROM pg_constraint k
                 JOIN pg_class c ON c.oid = k.conrelid
                 WHERE k.contype IN ('p', 'f') AND c.relpersistence <> 't' AND NOT c.relispartition
                 UNION ALL SELECT concat_ws(' ', oid, enumlabel) FROM pg_enum) AS layout (part)"""
# With its schema off the search path, citext is compared as plain text.
_FIND_CITEXT = """SELECT set_config('search_path', concat_ws(',', nullif(current_setting('search_path'), ''),
                  CAST(extnamespace AS regnamespace)), true) FROM pg_extension WHERE extname = 'citext'"""


class PostgresqlBackend(Backend):
    row_id = "ctid", "row id"
    times_itself = enforces_keys = correlates_derived_tables = True
    layout_statement = _LAYOUT

    def __init__(self) -> None:
        self._case_collation = "default"
        self._encoding = "utf-8"
        self._has_citext = False

    def engine(self, url: sa.URL, seconds: float, **pooling: Any) -> sa.Engine:
        # With nothing prepared and nothing set for the session, it also works through a pooler such as PgBouncer.
        arguments = {"connect_timeout": CONNECT_SECONDS, "prepare_threshold": None}
        is_psycopg = url.get_driver_name() == "psycopg"
        engine = sa.create_engine(url, connect_args=arguments if is_psycopg else {}, **pooling)
        guards = f"""SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = {max(round(seconds * 1000), 1)};
                     SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = 'ISO'; SET LOCAL jit = off;
                     SET LOCAL intervalstyle = 'postgres'"""

        @event.listens_for(engine, "begin")
        def begin(connection: sa.Connection) -> None:
            connection.exec_driver_sql(f"{guards}; {_FIND_CITEXT}" if self._has_citext else guards)

        if is_psycopg:
            event.listen(engine, "connect", _load_any_text, insert=True)
        return engine

    def stop(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        connection.cancel()

    def failure(self, error: BaseException) -> str:
        state = getattr(error, "sqlstate", None) or getattr(error, "pgcode", None) or ""
        # libpq gives no code for a failure to connect.
        if not state and re.search("authentication failed|no password supplied", str(error)):
            return "credentials"
        return _FAILURES.get(state) or _FAILURES.get(state[:2], "")

    def schemas(self, connection: sa.Connection) -> Sequence[str | None]:
        names = """SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
                   AND has_schema_privilege(oid, 'USAGE') ORDER BY 1"""
        return list(connection.scalars(sa.text(names)))

    def prepare(self, connection: sa.Connection) -> None:
        known = sa.text("SELECT 1 FROM pg_collation WHERE collname = :name AND getdatabaseencoding() = 'UTF8'")
        if connection.scalar(known, {"name": _UNICODE_CASE}):
            self._case_collation = _UNICODE_CASE
        self._has_citext = bool(connection.scalar(sa.text(_FIND_CITEXT)))
        # SQL_ASCII takes any bytes.
        encoding = getattr(getattr(connection.connection.driver_connection, "info", None), "encoding", "ascii")
        self._encoding = "utf-8" if encoding == "ascii" else encoding

    def holds(self, text: str) -> bool:
        return super().holds(text) and text.encode(self._encoding, "ignore").decode(self._encoding) == text

    def quirks(self, connection: sa.Connection, schema: str | None) -> Quirks:
        parents = self._relations(connection, schema, "1", "c.relkind = 'r' AND c.relhassubclass")
        keys = connection.execute(sa.text(_FOREIGN_KEYS), {"schema": schema}).all()
        unchecked = {(table, name) for table, name, _, is_valid in keys if not is_valid}
        return Quirks({}, parents, {(table, name): far for table, name, far, _ in keys}, unchecked)

    def _relations(self, connection: sa.Connection, schema: str | None, value: str, test: str) -> dict[str, Any]:
        rows = connection.execute(sa.text(_RELATIONS.format(value, test)), {"schema": schema})
        return {row[0]: row[1] for row in rows}

    def internal_tables(self, connection: sa.Connection, schema: str | None) -> set[str]:
        return set(self._relations(connection, schema, "1", "c.relispartition"))

    def estimates(self, connection: sa.Connection, schema: str | None) -> dict[str, int]:
        # An estimate is of all the rows, whatever a policy lets this user see.
        test = "c.relkind IN ('r', 'm', 'p') AND NOT row_security_active(c.oid)"
        return self._relations(connection, schema, "CAST(c.reltuples AS bigint)", test)

    def has_row_id(self, connection: sa.Connection, schema: str | None, name: str) -> bool:
        test = "c.relkind IN ('r', 'm') AND NOT c.relhassubclass AND c.relname = :name"
        test += " AND has_table_privilege(c.oid, 'SELECT')"
        return connection.scalar(sa.text(_RELATIONS.format("1", test)), {"schema": schema, "name": name}) is not None

    def column_type(self, declared: TypeEngine[Any]) -> ColumnType:
        if isinstance(declared, postgresql.DOMAIN):
            return self.column_type(declared.data_type)
        if isinstance(declared, sa.DateTime) and declared.timezone:
            return "instant"
        return next((name for kind, name in _TYPES if isinstance(declared, kind)), None) or super().column_type(
            declared
        )

    def stored(self, column: Sql, declared: ColumnType) -> Term:
        if declared == "json":
            # Only jsonb can be grouped.
            return super().stored(func.nullif(sa.cast(column, postgresql.JSONB()), raw("'null'")), "nested")
        return super().stored(column, declared)

    def in_zone(self, instant: Sql, zone: str) -> Sql | None:
        # It takes a name such as CET for a fixed offset.
        return func.timezone(self.constant(zone), sa.cast(instant, postgresql.TIMESTAMP(True))) if "/" in zone else None

    def bounded(self, instant: Sql) -> Sql:
        return within_the_calendar(instant)

    def interval_seconds(self, interval: Sql) -> Sql:
        return arithmetic(self._field("epoch", interval), "+", month_excess(self._field("month", interval)))

    def constant(self, value: Scalar) -> Sql:
        return self.exact(super().constant(value)) if isinstance(value, str) else super().constant(value)

    def exact(self, text: Sql) -> Sql:
        return sa.type_coerce(text, sa.Unicode()).collate("C").self_group()

    def wide(self, number: Sql) -> Sql:
        return arithmetic(number, "*", sa.cast(raw("1"), sa.BigInteger()))

    def finite(self, number: Sql) -> Sql:
        return sa.case((arithmetic(number, "-", number) == raw("0"), number))

    def lowered(self, text: Sql) -> Sql:
        return self.exact(func.lower(sa.cast(text, sa.Text()).collate(self._case_collation)))

    def position(self, text: Sql, part: Sql) -> Sql:
        return func.strpos(text, part)

    def hex(self, blob: Sql) -> Sql:
        return func.encode(func.substr(blob, raw("1"), raw(str(SHOWN_BYTES))), raw("'hex'"))

    def matches(self, text: Sql, pattern: str) -> Sql:
        return text.bool_op("~")(sa.literal(f"^({pattern})$"))

    def uppered(self, text: Sql) -> Sql:
        return func.upper(sa.cast(text, sa.Text()).collate(self._case_collation))

    def rounded(self, number: Sql, nudged: Sql, digits: Sql) -> Sql:
        return self.real(func.round(sa.cast(nudged, sa.Numeric()), self.whole(digits)))

    def remainder(self, number: Term, divisor: Term) -> Sql | None:
        """It has none of doubles."""
        return super().remainder(*(each.holding(sa.cast(each.sql, sa.BigInteger())) for each in (number, divisor)))

    def percentile(self, number: Sql, fraction: float) -> Sql:
        return func.percentile_cont(raw(repr(fraction))).within_group(number)

    def _field(self, name: str, instant: Sql) -> Sql:
        # Unlike EXTRACT, this makes no numeric on the way.
        return self.finite(func.date_part(raw(f"'{name}'"), instant))

    def seconds(self, date: Term) -> Sql:
        return func.floor(self._field("epoch", self.instant(date)))

    def weekday(self, date: Term) -> Sql:
        return self.whole(self._field("isodow", self.instant(date)))

    def plus(self, instant: Sql, amount: Sql, unit: str) -> Sql:
        return arithmetic(instant, "+", arithmetic(amount, "*", raw(f"INTERVAL '1 {unit}'")))

    def moment(self, instant: Sql, unit: str = "second") -> Sql:
        return func.to_char(instant, raw(f"'{_MOMENTS[unit]}'"))

    def date_part(self, name: str, date: Term) -> Sql:
        if date.instant is None or name == "second":
            return super().date_part(name, date)
        return self.whole(self._field(name, date.instant))

    def key_values(self, declared: ColumnType, texts: Sequence[str]) -> list[Any] | None:
        return [*filter(_TID.fullmatch, texts)] if declared == "row id" else super().key_values(declared, texts)


def _load_any_text(connection: Any, _: object) -> None:
    """Python has no date "infinity", and a SQL_ASCII database holds whatever bytes it was given."""
    from psycopg.adapt import Loader

    class Text(Loader):
        def load(self, data: Any) -> str:
            return bytes(data).decode(errors="replace")

    connection.adapters.register_loader("date", Text)
    if connection.info.parameter_status("client_encoding") == "SQL_ASCII":
        for name in ("text", "varchar", "bpchar", "name", '"char"'):
            connection.adapters.register_loader(name, Text)
