"""DuckDB. Its published SQLAlchemy dialects are not made for DuckDB 2, so the little that we need is here."""

import re
from collections.abc import Sequence
from typing import Any

import duckdb
import sqlalchemy as sa
from sqlalchemy import func
from sqlalchemy.dialects import registry
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.types import NullType, TypeEngine

from graph_service.query import tree
from graph_service.stores.relational.dialects import Sql, Term, arithmetic, raw
from graph_service.stores.sql.backends import MOMENTS, SHOWN_BYTES, Backend, month_excess, within_the_calendar
from graph_service.stores.sql.schema.tables import ColumnType

_TYPES: dict[str, TypeEngine[Any]] = {
    r".*\]|(STRUCT|MAP|UNION)\(.*": sa.JSON(),
    "BOOLEAN": sa.Boolean(),
    "U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)": sa.Integer(),
    "FLOAT": sa.REAL(),
    "DOUBLE": sa.Double(),
    "DECIMAL.*": sa.Numeric(),
    "VARCHAR": sa.Unicode(),
    "UUID": sa.Uuid(),
    "DATE": sa.Date(),
    "TIMESTAMP WITH TIME ZONE": sa.DateTime(timezone=True),
    "TIMESTAMP.*": sa.DateTime(),
    "INTERVAL": sa.Interval(),
    "BLOB": sa.LargeBinary(),
}


class DuckdbDialect(DefaultDialect):
    name = driver = "duckdb"
    default_paramstyle = "qmark"
    supports_statement_cache = supports_native_boolean = supports_native_decimal = supports_comments = True

    def __init__(self, **options: Any) -> None:
        super().__init__(paramstyle="qmark", **options)

    @classmethod
    def import_dbapi(cls) -> Any:
        return duckdb

    def do_rollback(self, dbapi_connection: Any) -> None:
        """Each statement is its own transaction."""

    def _listed(self, connection: sa.Connection, columns: str, catalog: str, schema: Any, **equal: str) -> list[Any]:
        tests = "".join(f" AND {name} = :{name}" for name in equal)
        sql = f"SELECT {columns} FROM {catalog}() WHERE database_name = current_database() AND schema_name = :schema"
        return list(connection.execute(sa.text(sql + tests), {"schema": schema or "main", **equal}))

    def get_table_names(self, connection: sa.Connection, schema: str | None = None, **_: Any) -> list[str]:
        return [name for (name,) in self._listed(connection, "table_name", "duckdb_tables", schema)]

    def get_view_names(self, connection: sa.Connection, schema: str | None = None, **_: Any) -> list[str]:
        return [
            name for name, own in self._listed(connection, "view_name, internal", "duckdb_views", schema) if not own
        ]

    def get_columns(self, connection: sa.Connection, table_name: str, schema: str | None = None, **_: Any) -> list[Any]:
        wanted = "column_index, column_name, data_type, is_nullable, comment"
        rows = sorted(self._listed(connection, wanted, "duckdb_columns", schema, table_name=table_name))
        return [
            {"name": name, "type": _type_of(declared), "nullable": nullable, "comment": comment}
            for _, name, declared, nullable, comment in rows
        ]

    def _constraints(self, connection: sa.Connection, table: str, schema: str | None, kind: str) -> list[Any]:
        wanted = "constraint_column_names, referenced_table, referenced_column_names"
        return self._listed(connection, wanted, "duckdb_constraints", schema, table_name=table, constraint_type=kind)

    def get_pk_constraint(self, connection: sa.Connection, table_name: str, schema: str | None = None, **_: Any) -> Any:
        found = self._constraints(connection, table_name, schema, "PRIMARY KEY")
        return {"constrained_columns": found[0][0] if found else []}

    def get_foreign_keys(self, connection: sa.Connection, table_name: str, schema: str | None = None, **_: Any) -> Any:
        return [
            {"constrained_columns": own, "referred_schema": schema, "referred_table": to, "referred_columns": referred}
            for own, to, referred in self._constraints(connection, table_name, schema, "FOREIGN KEY")
        ]

    def get_table_comment(self, connection: sa.Connection, table_name: str, schema: str | None = None, **_: Any) -> Any:
        found = self._listed(connection, "comment", "duckdb_tables", schema, table_name=table_name)
        return {"text": found[0][0] if found else None}


def _type_of(declared: str) -> TypeEngine[Any]:
    if declared.startswith("ENUM(") and declared.endswith(")"):
        return sa.Enum(*(value.replace("''", "'") for value in re.findall("'((?:[^']|'')*)'", declared)))
    return next((kind for pattern, kind in _TYPES.items() if re.fullmatch(pattern, declared)), NullType())


registry.register("jev_duckdb", __name__, "DuckdbDialect")


class DuckdbBackend(Backend):
    row_id = "rowid", "integer"
    enforces_keys = correlates_derived_tables = locks_out_writers = True
    layout_statement = (
        "SELECT sql FROM duckdb_tables() UNION ALL SELECT sql FROM duckdb_views() WHERE NOT internal ORDER BY 1"
    )

    def engine(self, url: sa.URL, seconds: float, **pooling: Any) -> sa.Engine:
        def connect() -> Any:
            config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": ""}
            connection = duckdb.connect(url.database or "", read_only=True, config=config)
            connection.execute("SET GLOBAL TimeZone = 'UTC'")
            return connection

        return sa.create_engine("jev_duckdb://", creator=connect, poolclass=sa.QueuePool, **pooling)

    def stop(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        cursor.interrupt()

    def failure(self, error: BaseException) -> str:
        return "range" if isinstance(error, duckdb.OutOfRangeException | duckdb.ConversionException) else ""

    def schemas(self, connection: sa.Connection) -> Sequence[str | None]:
        names = "SELECT schema_name FROM duckdb_schemas() WHERE database_name = current_database() ORDER BY 1"
        return list(connection.scalars(sa.text(names)))

    def column_type(self, declared: TypeEngine[Any]) -> ColumnType:
        if isinstance(declared, sa.Interval):
            return "interval"
        if isinstance(declared, sa.DateTime) and declared.timezone:
            return "instant"
        return "single" if isinstance(declared, sa.REAL) else super().column_type(declared)

    def stored(self, column: Sql, declared: ColumnType) -> Term:
        if declared != "date":
            return super().stored(column, declared)
        # Its driver would give infinity as the last day of 9999.
        return Term((self.as_text(column),), "stored date", str, retype=self._retyped_date)

    def _retyped_date(self, text: Sql, read: tree.Typed) -> Term:
        return self.retyping("date")(sa.cast(text, sa.Date()), read)

    def in_zone(self, instant: Sql, zone: str) -> Sql:
        return func.timezone(self.constant(zone), sa.cast(instant, sa.TIMESTAMP()).op("AT TIME ZONE")(raw("'UTC'")))

    def bounded(self, instant: Sql) -> Sql:
        return within_the_calendar(instant)

    def interval_seconds(self, interval: Sql) -> Sql:
        return arithmetic(func.epoch(interval), "+", month_excess(func.month(interval)))

    def exact(self, text: Sql) -> Sql:
        return sa.type_coerce(text, sa.Unicode()).collate("C").self_group()

    def wide(self, number: Sql) -> Sql:
        return arithmetic(number, "*", sa.cast(raw("1"), sa.BigInteger()))

    def finite(self, number: Sql) -> Sql:
        return sa.case((func.isfinite(number), number))

    def lowered(self, text: Sql) -> Sql:
        return func.lower(text)

    def position(self, text: Sql, part: Sql) -> Sql:
        return func.strpos(text, part)

    def hex(self, blob: Sql) -> Sql:
        return func.lower(func.substr(func.hex(blob), raw("1"), raw(str(2 * SHOWN_BYTES))))

    def matches(self, text: Sql, pattern: str) -> Sql:
        return func.regexp_full_match(text, sa.literal(pattern), type_=sa.Boolean())

    def uppered(self, text: Sql) -> Sql:
        return func.upper(text)

    def trimmed(self, text: Sql) -> Sql:
        return func.trim(text, raw("' '"))

    def rounded(self, number: Sql, nudged: Sql, digits: Sql) -> Sql:
        return func.round(nudged, self.whole(digits))

    def remainder(self, number: Term, divisor: Term) -> Sql:
        return func.mod(number.sql, func.nullif(divisor.sql, raw("0")))

    def percentile(self, number: Sql, fraction: float) -> Sql:
        return func.quantile_cont(number, raw(f"{fraction:.17e}"))

    def seconds(self, date: Term) -> Sql:
        return func.floor(func.epoch(self.instant(date)))

    def weekday(self, date: Term) -> Sql:
        return func.isodow(self.instant(date))

    def plus(self, instant: Sql, amount: Sql, unit: str) -> Sql:
        return arithmetic(instant, "+", getattr(func, f"to_{unit}s")(amount))

    def moment(self, instant: Sql, unit: str = "second") -> Sql:
        return sa.case((func.isfinite(instant), func.strftime(instant, sa.literal(MOMENTS[unit].replace("%i", "%M")))))
