"""Runs a query as one statement on a SQLite store's own tables."""

import sqlite3
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite
from sqlalchemy.dialects.sqlite.base import SQLiteCompiler

from graph_service.query import tree
from graph_service.stores.naming import Naming
from graph_service.stores.relational.compiler import compile_query
from graph_service.stores.relational.layout import DeclinedError
from graph_service.stores.relational.showing import headed, portable, written
from graph_service.stores.relational.sqlite import BEYOND, add_functions
from graph_service.stores.relational.statement import Statement
from graph_service.stores.sqlite.blanks import Blanks
from graph_service.stores.sqlite.layout import parse_node
from graph_service.stores.sqlite.tables import Tables
from jev_graph import Value

T = TypeVar("T")
Run = Callable[[sqlite3.Connection, Naming], list[list[Value]] | None]

_NAMED = sqlite.dialect(paramstyle="named")


class _InOrder(SQLiteCompiler):
    def visit_join(self, join: sa.Join, *arguments: Any, **named: Any) -> str:
        """The store has no statistics, and SQLite keeps the order of a CROSS JOIN."""
        if join.isouter:
            return super().visit_join(join, *arguments, **named)  # type: ignore[no-untyped-call,no-any-return]
        named["asfrom"] = True
        # With no brackets, which would make the right side a sub-query.
        right = join.right.element if isinstance(join.right, sa.FromGrouping) else join.right
        return " CROSS JOIN ".join(side._compiler_dispatch(self, **named) for side in (join.left, right))


def _statement(query: tree.Query, most: int | None, has_labelled: bool, naming: Naming | None = None) -> Statement:
    read = {part.variable for part in tree.walk(query) if isinstance(part, tree.Property | tree.Name)}
    return compile_query(query, Tables(has_labelled, read, naming), most)


@lru_cache(maxsize=128)
def _compiled(shape: tree.Query, most: int, has_labelled: bool) -> tuple[Statement, str, dict[str, Any]] | None:
    try:
        statement = _statement(shape, most, has_labelled)
    except DeclinedError:
        return None
    compiled = _InOrder(_NAMED, statement.sql)
    return statement, str(compiled), dict(compiled.params)


def _add_functions(db: sqlite3.Connection, naming: Naming) -> None:
    def name(node_id: str | None, body: str | None) -> str | None:
        return node_id and naming.apply(parse_node(node_id, body)).name

    add_functions(db)
    db.create_function("jev_name", 2, name, deterministic=True)


def _within_limits(work: Callable[[], T]) -> T | None:
    try:
        return work()
    except sqlite3.DatabaseError as error:
        if BEYOND.search(str(error)):
            return None
        raise


def prepare(query: tree.Query, most: int, has_labelled: bool) -> Run | None:
    blanks = Blanks()
    try:
        compiled = _compiled(tree.rewritten(query, blanks.blank), most, has_labelled)
    except DeclinedError:
        return None
    if compiled is None:
        return None
    statement, text, marked = compiled
    parameters = {name: blanks.values.get(value, value) for name, value in marked.items()}

    def run(db: sqlite3.Connection, naming: Naming) -> list[list[Value]] | None:
        if "jev_" in text:
            _add_functions(db, naming)
        return _within_limits(lambda: statement.decode(db.execute(text, parameters).fetchall()))

    return run


def shown(
    db: sqlite3.Connection,
    query: tree.Query,
    most: int | None,
    headings: Sequence[str] | None,
    has_labelled: bool,
    naming: Naming,
) -> str | None:
    try:
        own, plain = (
            written(headed(_statement(query, most, has_labelled, each), headings), _NAMED, _InOrder)
            for each in (None, naming)
        )
    except DeclinedError:
        return None
    _add_functions(db, naming)
    return _within_limits(lambda: portable(own, plain, db.execute))
