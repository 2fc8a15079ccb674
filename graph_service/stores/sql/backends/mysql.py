"""MySQL 8 and MariaDB."""

import re
import ssl
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import event, func
from sqlalchemy.dialects import mysql
from sqlalchemy.types import NullType, TypeEngine

from graph_service.query import tree
from graph_service.query.tree import Kind, Scalar
from graph_service.stores.relational.dialects import Dialect, Sql, Term, arithmetic, raw
from graph_service.stores.relational.terms import decode_text, term
from graph_service.stores.sql.backends import CONNECT_SECONDS, MOMENTS, SHOWN_BYTES, Backend, decode_flag
from graph_service.stores.sql.schema.tables import Column, ColumnType, Quirks
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import unknown

_FAILURES = {
    **dict.fromkeys((1044, 1045, 1698), "credentials"),
    **dict.fromkeys((1142, 1143), "denied"),
    **dict.fromkeys((1969, 3024), "timeout"),
}
_OUT_OF_RANGE = 1690
_BLOBS = mysql.TINYBLOB, mysql.MEDIUMBLOB, mysql.LONGBLOB
_SHAPE = re.compile("geom.*|(multi)?(point|linestring|polygon)")
_COLUMNS = """SELECT table_name, column_name, data_type, collation_name FROM information_schema.columns
              WHERE table_schema = coalesce(:schema, database()) ORDER BY ordinal_position"""
_LAYOUT = """SELECT count(*), sum(crc32(concat_ws(' ', table_schema, table_name, column_name, column_type, column_key)))
             FROM information_schema.columns
             WHERE table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')"""
# What each of the client's `ssl-mode`s asks of the driver. None turns TLS off, and no option leaves it to the server.
_SSL_MODES: dict[str, dict[str, bool] | None] = {
    "DISABLED": None,
    "PREFERRED": {},
    "REQUIRED": {"check_hostname": False},
    "VERIFY_CA": {"check_hostname": False, "verify_mode": True},
    "VERIFY_IDENTITY": {"check_hostname": True, "verify_mode": True},
}


def _tls(url: sa.URL) -> tuple[sa.URL, dict[str, Any]]:
    """A URL as MySQL's own client takes it, split into one for the driver and the driver's arguments."""
    given = {
        key: str(value) for key, value in url.query.items() if re.fullmatch("(?i)ssl[-_]?mode|ssl-(ca|cert|key)", key)
    }
    options = {key[3:].lstrip("-_").lower(): value for key, value in given.items()}
    if not options or url.get_driver_name() != "pymysql":
        return url, {}
    url = url.difference_update_query(given)
    if (mode := options.pop("mode", "VERIFY_CA" if "ca" in options else "REQUIRED").upper()) not in _SSL_MODES:
        raise InvalidArgumentError("INVALID_CONFIG", f"in the database's URL, {unknown('ssl-mode', mode, _SSL_MODES)}")
    if not (wanted := _SSL_MODES[mode]):
        return url, {"ssl_disabled": True} if wanted is None else {}
    try:
        context = ssl.create_default_context(cafile=options.get("ca"))
        if "cert" in options:
            context.load_cert_chain(options["cert"], options.get("key"))
    except OSError as error:
        raise InvalidArgumentError(
            "INVALID_CONFIG", f"cannot read the URL's ssl-ca, ssl-cert or ssl-key: {error}"
        ) from None
    context.check_hostname = wanted["check_hostname"]
    context.verify_mode = ssl.CERT_REQUIRED if "verify_mode" in wanted or "ca" in options else ssl.CERT_NONE
    return url, {"ssl": context}


class MysqlBackend(Backend):
    times_itself = counts_in_booleans = True
    layout_statement = _LAYOUT

    def __init__(self) -> None:
        self._binary = "utf8mb4_0900_bin"
        self._knows_zones = False
        self._charsets: set[str] = set()

    def engine(self, url: sa.URL, seconds: float, **pooling: Any) -> sa.Engine:
        url, tls = _tls(url)
        arguments = {"connect_timeout": CONNECT_SECONDS, "charset": "utf8mb4", **tls}
        engine = sa.create_engine(url, connect_args=arguments, **pooling)

        @event.listens_for(engine, "connect")
        def guard(connection: Any, _: object) -> None:
            with connection.cursor() as cursor:
                cursor.execute("SELECT version() LIKE '%MariaDB%'")
                is_mariadb = cursor.fetchone()[0]
                limit = (
                    f"max_statement_time = {seconds}" if is_mariadb else f"max_execution_time = {seconds * 1000:.0f}"
                )
                cursor.execute(f"SET SESSION {limit}, SESSION time_zone = '+00:00'")
                cursor.execute("SET SESSION TRANSACTION READ ONLY")
            # Their plain binary collation takes "a " for "a".
            self._binary = "utf8mb4_nopad_bin" if is_mariadb else "utf8mb4_0900_bin"

        return engine

    def stop(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        with engine.connect() as other:
            other.exec_driver_sql(f"KILL QUERY {int(connection.thread_id())}")

    def failure(self, error: BaseException) -> str:
        code = error.args[0] if error.args else None
        return "range" if code == _OUT_OF_RANGE else _FAILURES.get(code, "") if isinstance(code, int) else ""

    def schemas(self, connection: sa.Connection) -> Sequence[str | None]:
        return [name] if (name := connection.scalar(sa.text("SELECT database()"))) else []

    def estimates(self, connection: sa.Connection, schema: str | None) -> dict[str, int]:
        rows = "SELECT table_name, table_rows FROM information_schema.tables WHERE table_schema = :schema"
        return {name: int(count or 0) for name, count in connection.execute(sa.text(rows), {"schema": schema})}

    def prepare(self, connection: sa.Connection) -> None:
        """It knows zones by name only if their tables were loaded."""
        self._knows_zones = bool(connection.scalar(sa.text("SELECT convert_tz('2020-01-01', '+00:00', 'Europe/Oslo')")))

    def quirks(self, connection: sa.Connection, schema: str | None) -> Quirks:
        columns: dict[str, dict[str, Column]] = {}
        for table, name, kind, collation in connection.execute(sa.text(_COLUMNS), {"schema": schema}):
            declared = mysql.base.ischema_names.get(kind := decode_text(kind), NullType)()
            columns.setdefault(table, {})[name] = Column(
                name, "shape" if _SHAPE.fullmatch(kind) else self.column_type(declared), collation=collation or ""
            )
            self._charsets.add((collation or "utf8mb4").partition("_")[0])
        return Quirks(columns)

    def indexes(self, text: str) -> bool:
        """It refuses to compare a column with text that the column's character set lacks."""
        if text.isascii() or self._charsets <= {"utf8mb4"}:
            return True
        return self._charsets <= {"utf8mb4", "utf8mb3", "utf8"} and max(text) <= "\uffff"

    def stored(self, column: Sql, declared: ColumnType) -> Term:
        if declared == "boolean":
            return Term((arithmetic(column, "+", raw("0")),), "flag", decode_flag, retype=self.retyping(declared))
        if declared == "bits":
            return term(arithmetic(column, "+", raw("0")), "number", whole=True)
        if declared == "instant":
            return term(self.exact(func.concat(self.as_text(column), raw("'+00'"))), "text")
        return super().stored(func.st_astext(column) if declared == "shape" else column, declared)

    def typed(self, column: Sql, declared: ColumnType, read: tree.Typed) -> Term:
        if declared != "boolean":
            return super().typed(column, declared, read)
        number = arithmetic(column, "+", raw("0"))
        is_flag = number.in_([raw("0"), raw("1")])
        wanted = {"boolean": is_flag, "number": sa.not_(is_flag)}.get(read.kind, sa.false())
        return term(sa.case((wanted, number)), read.kind)

    def key_part(self, column: Sql, declared: ColumnType) -> Sql:
        return super().key_part(column, "timestamp" if declared == "instant" else declared)

    def in_zone(self, instant: Sql, zone: str) -> Sql | None:
        return func.convert_tz(instant, raw("'+00:00'"), self.constant(zone)) if self._knows_zones else None

    def column_type(self, declared: TypeEngine[Any]) -> ColumnType:
        if isinstance(declared, mysql.BIT):
            return "boolean" if declared.length == 1 else "bits"
        if isinstance(declared, sa.TIMESTAMP):
            return "instant"
        if isinstance(declared, mysql.TINYINT) and declared.display_width == 1:
            return "boolean"
        if isinstance(declared, mysql.FLOAT):
            return "single"
        if isinstance(declared, sa.JSON | mysql.SET):
            return "other"
        if isinstance(declared, mysql.YEAR):
            return "integer"
        return "blob" if isinstance(declared, _BLOBS) else super().column_type(declared)

    def constant(self, value: Scalar) -> Sql:
        return self.exact(super().constant(value)) if isinstance(value, str) else super().constant(value)

    def as_text(self, value: Sql) -> Sql:
        return sa.cast(value, mysql.CHAR(charset="utf8mb4"))

    def exact(self, text: Sql) -> Sql:
        return self.as_text(text).collate(self._binary).self_group()

    def null(self, kind: Kind) -> Sql:
        return raw("NULL")

    def real(self, number: Sql) -> Sql:
        return arithmetic(number, "+", raw("0E0"))

    def lowered(self, text: Sql) -> Sql:
        return func.lower(text)

    def position(self, text: Sql, part: Sql) -> Sql:
        return func.locate(part, text)

    def length(self, text: Sql) -> Sql:
        return func.char_length(text)

    def hex(self, blob: Sql) -> Sql:
        return func.lower(func.hex(func.substr(blob, raw("1"), raw(str(SHOWN_BYTES)))))

    def matches(self, text: Sql, pattern: str) -> Sql:
        # $ would also match before a last line break.
        return text.bool_op("REGEXP")(sa.literal(rf"^({pattern})\z"))

    def plain_number(self, text: Sql) -> Sql:
        return func.regexp_replace(text, raw("'[^-0-9.]'"), raw("''"))

    def uppered(self, text: Sql) -> Sql:
        return func.upper(text)

    def truncated(self, number: Sql) -> Sql:
        return func.truncate(number, raw("0"))

    def rounded(self, number: Sql, nudged: Sql, digits: Sql) -> Sql:
        return func.round(nudged, digits)

    def remainder(self, number: Term, divisor: Term) -> Sql:
        return func.mod(number.sql, divisor.sql)

    def seconds(self, date: Term) -> Sql:
        return func.timestampdiff(raw("SECOND"), raw("'1970-01-01'"), self.instant(date))

    def weekday(self, date: Term) -> Sql:
        return arithmetic(func.weekday(self.instant(date)), "+", raw("1"))

    def monday(self, date: Term) -> Sql:
        instant = self.instant(date)
        return self.moment(self.plus(instant, -func.weekday(instant), "day"), "day")

    def plus(self, instant: Sql, amount: Sql, unit: str) -> Sql:
        return func.timestampadd(raw(unit.upper()), amount, instant)

    def moment(self, instant: Sql, unit: str = "second") -> Sql:
        # 0000-00-00 is no date.
        is_real = func.dayofmonth(instant) * func.month(instant) > raw("0")
        return sa.case((is_real, func.date_format(instant, sa.literal(MOMENTS[unit]))))

    def date_part(self, name: str, date: Term) -> Sql:
        return Dialect.date_part(self, name, date)

    def ordering(self, value: Sql, descending: bool, missing_first: bool) -> list[Sql]:
        """A missing value is its least."""
        key = value.desc() if descending else value.asc()
        return [key] if descending != missing_first else [value.is_not(None) if missing_first else value.is_(None), key]
