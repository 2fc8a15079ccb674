"""SQLite, where a column can hold a value of any type."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import func
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.types import NullType, TypeEngine

from graph_service.query import tree
from graph_service.query.tree import Operator, Scalar
from graph_service.query.values import COUNTS, read_number
from graph_service.stores.relational.dialects import Sql, Term, raw
from graph_service.stores.relational.notations import of_count, of_text
from graph_service.stores.relational.sqlite import BEYOND, Sqlite, add_functions
from graph_service.stores.relational.terms import ORDERINGS, supported, term
from graph_service.stores.sql.backends import SHOWN_BYTES, Backend, decode_flag, decode_loose, untyped
from graph_service.stores.sql.schema.tables import NUMERIC, ColumnType

# How long to wait for a writer's lock.
_BUSY_SECONDS = 10


class _Stored(sa.FunctionElement[Any]):
    """A column's value, with a blob as `Backend.shown_blob` has it. Made of parts, it is most of a statement's cost."""

    inherit_cache = True


class _Text(_Stored):
    """Missing unless it is text or a blob."""

    inherit_cache = True


class _Number(_Stored):
    """Missing unless it is a number."""

    inherit_cache = True


def _when_blob(own: str) -> str:
    start = f"lower(hex(substr({own}, 1, {SHOWN_BYTES})))"
    rest = f"CASE WHEN length({own}) > {SHOWN_BYTES} THEN '... (' || length({own}) || ' bytes)' ELSE '' END"
    return f"WHEN typeof({own}) = 'blob' THEN {start} || {rest}"


@compiles(_Stored)
def _write_stored(element: _Stored, compiler: SQLCompiler, **options: Any) -> str:
    own = compiler.process(element.clauses, **options)
    # CASE also drops the column's affinity and collation, which would make 7 equal '7', or 'a' equal 'A'.
    if isinstance(element, _Number):
        return f"CASE WHEN typeof({own}) IN ('integer', 'real') THEN {own} END"
    if isinstance(element, _Text):
        return f"CASE WHEN typeof({own}) = 'text' THEN {own} {_when_blob(own)} END"
    return f"CASE {_when_blob(own)} ELSE {own} END"


class SqliteBackend(Sqlite, Backend):
    row_id = "_rowid_", "integer"
    layout_statement = "SELECT sql FROM sqlite_schema WHERE type IN ('table', 'view') ORDER BY name"

    def engine(self, url: sa.URL, seconds: float, **pooling: Any) -> sa.Engine:
        def connect() -> sqlite3.Connection:
            uri = f"{Path(url.database or '').resolve().as_uri()}?mode=ro"
            connection = sqlite3.connect(uri, _BUSY_SECONDS, check_same_thread=False, uri=True)
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("PRAGMA query_only = ON")
            add_functions(connection, connection.execute("PRAGMA encoding").fetchone()[0])
            return connection

        return sa.create_engine("sqlite://", creator=connect, poolclass=sa.QueuePool, **pooling)

    def stop(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        connection.interrupt()

    def failure(self, error: BaseException) -> str:
        return "range" if BEYOND.search(str(error)) else ""

    def internal_tables(self, connection: sa.Connection, schema: str | None) -> set[str]:
        return set(connection.scalars(sa.text("SELECT name FROM pragma_table_list WHERE type = 'shadow'")))

    def has_row_id(self, connection: sa.Connection, schema: str | None, name: str) -> bool:
        listed = sa.text("SELECT type = 'table' AND NOT wr FROM pragma_table_list WHERE name = :name")
        return bool(connection.scalar(listed, {"name": name}))

    def column_type(self, declared: TypeEngine[Any]) -> ColumnType:
        if isinstance(declared, sa.JSON):
            return "text"
        return "any" if isinstance(declared, NullType) else super().column_type(declared)

    def exact(self, text: Sql) -> Sql:
        return sa.type_coerce(text, sa.Unicode()).collate("BINARY")

    def stored(self, column: Sql, declared: ColumnType) -> Term:
        value = _Stored(column)
        if declared == "boolean":
            return Term((value,), "flag", decode_flag, retype=self.retyping(declared))
        return Term((value,), "stored", decode_loose, retype=self.retyping("any"))

    def typed(self, column: Sql, declared: ColumnType, read: tree.Typed) -> Term:
        plain = declared in NUMERIC if read.kind == "number" else read.kind == "text" and declared == "text"
        return term(self._as_kind(column, declared, read), read.kind, column if plain else None)

    def _as_kind(self, column: Sql, declared: ColumnType, read: tree.Typed) -> Sql:
        if read.kind in ("number", "text") and not (declared == "boolean" or read.in_text or read.notation in COUNTS):
            return _Number(column) if read.kind == "number" else _Text(column)
        held, cases = func.typeof(column), list[tuple[Sql, Sql]]()
        if declared == "boolean":
            is_flag = sa.and_(held == raw("'integer'"), column.in_([raw("0"), raw("1")]))
            cases.append((is_flag, column if read.kind == "boolean" else raw("NULL")))
        if read.kind == "number" or read.notation in COUNTS:
            number = column if read.kind == "number" else supported(of_count(column, read, self))
            cases.append((held.in_([raw("'integer'"), raw("'real'")]), number))
        if read.kind == "text":
            cases += [(held == raw("'text'"), column), (held == raw("'blob'"), _Stored(column))]
        if read.in_text:
            cases.append((held == raw("'text'"), supported(of_text(column, read, self))))
        return sa.case(*cases) if cases else raw("NULL")

    def keeps_whole(self, declared: ColumnType) -> bool:
        return False

    def key_part(self, column: Sql, declared: ColumnType) -> Sql:
        return self.as_text(column if declared == "integer" else self.stored(column, declared).sql)

    def key_values(self, declared: ColumnType, texts: Sequence[str]) -> list[Any] | None:
        if declared in ("blob", "real"):
            return None
        numbers = [
            int(text) if text.isascii() and text.isdigit() and len(text) < 19 else read_number(text) for text in texts
        ]
        return [*texts, *(number for number in numbers if number is not None)]

    def narrowing(self, sign: Operator, value: Term, constants: Sequence[Scalar]) -> Sql | None:
        if value.indexed is None or sign not in ORDERINGS:
            return None
        if value.space != "number":
            return value.indexed.in_(untyped(constants)) if sign == "=" else None
        test = (
            value.indexed.in_(untyped(constants))
            if sign == "="
            else ORDERINGS[sign](value.indexed, self.constant(constants[0]))
        )
        # Any text may spell a number, and all text sorts after the numbers.
        return sa.or_(test, value.indexed >= raw("''"))


class PlainSqlite(SqliteBackend):
    """For a statement that people read. It takes each column to hold only what it should."""

    def __init__(self) -> None:
        super().__init__(portable=True)

    def exact(self, text: Sql) -> Sql:
        return text

    def stored(self, column: Sql, declared: ColumnType) -> Term:
        return super().stored(column, declared).holding(column)

    def typed(self, column: Sql, declared: ColumnType, read: tree.Typed) -> Term:
        is_spelt = read.kind == "date" or read.spelt
        spelling = of_count if read.notation in COUNTS else of_text
        value = supported(spelling(column, read, self)) if is_spelt else column
        return replace(super().typed(column, declared, read), columns=(value,))

    def narrowing(self, sign: Operator, value: Term, constants: Sequence[Scalar]) -> None:
        return None
