"""MySQL 8 and MariaDB."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import event, func
from sqlalchemy.dialects import mysql
from sqlalchemy.types import TypeEngine

from graph_service.query.tree import Kind, Scalar
from graph_service.stores.relational.dialects import Dialect, Sql, Term, arithmetic, raw
from graph_service.stores.sql.backends import CONNECT_SECONDS, MOMENTS, SHOWN_BYTES, Backend
from graph_service.stores.sql.tables import ColumnType

_FAILURES = {1044: "credentials", 1045: "credentials", 1698: "credentials", 1969: "timeout", 3024: "timeout"}
_OUT_OF_RANGE = 1690
_BLOBS = mysql.TINYBLOB, mysql.MEDIUMBLOB, mysql.LONGBLOB, mysql.BIT


class MysqlBackend(Backend):
    times_itself = True

    def __init__(self) -> None:
        self._binary = "utf8mb4_0900_bin"

    def engine(self, url: sa.URL, seconds: float, **pooling: Any) -> sa.Engine:
        arguments = {"connect_timeout": CONNECT_SECONDS, "charset": "utf8mb4"}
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

    def column_type(self, declared: TypeEngine[Any]) -> ColumnType:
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
