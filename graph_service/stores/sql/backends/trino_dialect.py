"""The Trino driver's SQLAlchemy dialect, made to describe a schema in a few statements, since each is slow to start."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import requests
import sqlalchemy as sa
from sqlalchemy.dialects import registry
from sqlalchemy.types import NullType, TypeEngine
from trino import dbapi
from trino.exceptions import HttpError, OperationalError, TrinoConnectionError, TrinoQueryError
from trino.sqlalchemy import datatype
from trino.sqlalchemy.compiler import TrinoSQLCompiler
from trino.sqlalchemy.dialect import TrinoDialect

from graph_service.stores.sql.backends import CONNECT_SECONDS

DRIVER = "jev_trino"
TIMESTAMP = datatype.TIMESTAMP(precision=6)  # type: ignore[no-untyped-call]
# Any other type, such as an array or a geometry, may have no cast to text, and is read as the driver gives it.
_TYPES: dict[str, TypeEngine[Any]] = {
    "boolean": sa.Boolean(),
    "tinyint|smallint|integer|bigint": sa.Integer(),
    "real": sa.REAL(),
    "double": sa.Double(),
    "decimal.*": sa.Numeric(),
    "varchar.*": sa.Unicode(),
    "uuid": sa.Uuid(),
    "date": sa.Date(),
    "timestamp.* with time zone": sa.DateTime(timezone=True),
    "timestamp.*": sa.DateTime(),
    "varbinary": sa.LargeBinary(),
    "(char|time|interval|ipaddress).*": NullType(),
}
# A node of the cluster is gone, or not there yet.
_OUTAGES = re.compile(
    "REMOTE_(TASK_ERROR|TASK_MISMATCH|HOST_GONE)|TOO_MANY_REQUESTS_FAILED|PAGE_TRANSPORT_(ERROR|TIMEOUT)"
    "|NO_NODES_AVAILABLE|GENERIC_INSUFFICIENT_RESOURCES|SERVER_(STARTING_UP|SHUTTING_DOWN)"
)
# The coordinator answers a poll within a second or two, with rows or without.
_REPLY_SECONDS = 30
_COLUMNS = """SELECT table_name, column_name, data_type, is_nullable, comment FROM information_schema.columns
              WHERE table_schema = :schema AND table_name IN :names ORDER BY ordinal_position"""
_COMMENTS = """SELECT table_name, comment FROM system.metadata.table_comments
               WHERE catalog_name = current_catalog AND schema_name = :schema AND table_name IN :names"""


class _Compiler(TrinoSQLCompiler):
    def visit_empty_set_expr(self, element_types: Any, **_: Any) -> str:
        return "SELECT NULL WHERE false"


class BatchingDialect(TrinoDialect):
    statement_compiler = _Compiler
    supports_statement_cache = False

    @classmethod
    def import_dbapi(cls) -> Any:
        """SQLAlchemy warns if this is inherited."""
        return dbapi

    def create_connect_args(self, url: sa.URL) -> tuple[Sequence[Any], dict[str, Any]]:
        arguments, named = super().create_connect_args(url)
        is_secured = "auth" in named and not named.get("allow_insecure_auth")
        defaults = {
            "user": None if "auth" in named else "jev-graph",
            "http_scheme": url.query.get("http_scheme") or ("https" if is_secured else None),
            "timezone": "UTC",
            "request_timeout": (CONNECT_SECONDS, _REPLY_SECONDS),
            "legacy_prepared_statements": False,
        }
        return arguments, defaults | dict(named) | {"source": url.query.get("source", "jev-graph")}

    def connect(self, *arguments: Any, **named: Any) -> Any:
        self.do_ping(connection := super().connect(*arguments, **named))
        return connection

    def do_ping(self, dbapi_connection: Any) -> bool:
        """A connection is only a session of HTTP, and `SELECT 1` would be a query of its own."""
        address = f"{dbapi_connection.http_scheme}://{dbapi_connection.host}:{dbapi_connection.port}/v1/info"
        try:
            dbapi_connection._http_session.get(address, timeout=CONNECT_SECONDS, allow_redirects=False)
        except requests.RequestException as error:
            raise TrinoConnectionError(str(error)) from None
        return True

    def do_execute(self, cursor: Any, statement: str, parameters: Any, context: Any = None) -> None:
        values = [Decimal(v) if isinstance(v, int) and not -(2**63) <= v < 2**63 else v for v in parameters or ()]
        try:
            cursor.execute(statement, values)
        except HttpError as error:  # which is no DB-API error
            raise OperationalError(str(error)) from None

    def is_disconnect(self, e: Exception, connection: Any, cursor: Any) -> bool:
        if isinstance(e, TrinoQueryError):
            return bool(_OUTAGES.fullmatch(e.error_name or ""))
        return isinstance(e, TrinoConnectionError) or bool(re.match("error 50[234]", str(e)))

    def _listed(self, connection: sa.Connection, sql: str, wanted: Mapping[str, Any]) -> Sequence[Any]:
        statement = sa.text(sql).bindparams(sa.bindparam("names", expanding=True))
        return connection.execute(statement, {"schema": wanted["schema"], "names": [*wanted["filter_names"]]}).all()

    def get_multi_columns(self, connection: sa.Connection, **wanted: Any) -> Any:
        found = defaultdict(list)
        for table, name, declared, nullable, comment in self._listed(connection, _COLUMNS, wanted):
            kind = next((kind for pattern, kind in _TYPES.items() if re.fullmatch(pattern, declared)), sa.JSON())
            column = {"name": name, "type": kind, "nullable": nullable.upper() == "YES", "comment": comment}
            found[wanted["schema"], table].append(column)
        return found.items()

    def get_multi_table_comment(self, connection: sa.Connection, **wanted: Any) -> Any:
        try:
            rows = self._listed(connection, _COMMENTS, wanted)
        except sa.exc.ProgrammingError:  # the user may not read the system catalog
            return []
        return [((wanted["schema"], table), {"text": comment}) for table, comment in rows]

    def get_multi_pk_constraint(self, connection: sa.Connection, **wanted: Any) -> Any:
        return []

    def get_multi_foreign_keys(self, connection: sa.Connection, **wanted: Any) -> Any:
        return []


registry.register(DRIVER, __name__, "BatchingDialect")
