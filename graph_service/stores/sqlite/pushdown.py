"""Runs a query as one statement on a SQLite store's own tables."""

import json
import re
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy import func
from sqlalchemy.dialects import sqlite
from sqlalchemy.dialects.sqlite.base import SQLiteCompiler

from graph_service.query import tree
from graph_service.query.planning import Follow
from graph_service.stores.naming import Naming
from graph_service.stores.relational.compiler import Statement, compile_query
from graph_service.stores.relational.dialects import Sql, Sqlite, Term, add_functions, raw
from graph_service.stores.relational.layout import Bound, DeclinedError, Joined
from graph_service.stores.relational.terms import term
from graph_service.stores.sqlite.blanks import MARK, Blanks
from graph_service.stores.sqlite.layout import id_list, parse_node
from jev_graph import Value

_NODES = sa.table("nodes", *map(sa.column, ("key", "id", "body")))
_LABELLED = sa.table("labelled", *map(sa.column, ("label", "id", "key")))
_EDGES = sa.table("edges", *map(sa.column, ("src", "type", "dst", "own_id", "properties")))
# A JSON path has no way to escape these.
_NO_PATH = re.compile(r'["\\\x00-\x1f]|^$')
_JSON_TYPES = {"number": ("integer", "real"), "text": ("text",), "boolean": ("true", "false")}
# What SQLite says of a sum past 64 bits, and of a statement past one of its limits.
_BEYOND = re.compile("integer overflow|too many|at most 64|too large|stack overflow|too complex")
_DIALECT = Sqlite()

Run = Callable[[sqlite3.Connection, Naming], list[list[Value]] | None]


class _InOrder(SQLiteCompiler):
    def visit_join(self, join: sa.Join, *arguments: Any, **named: Any) -> str:
        """The store has no statistics, and SQLite keeps the order of a CROSS JOIN."""
        if join.isouter:
            return super().visit_join(join, *arguments, **named)  # type: ignore[no-untyped-call,no-any-return]
        named["asfrom"] = True
        # With no brackets, which would make the right side a sub-query.
        right = join.right.element if isinstance(join.right, sa.FromGrouping) else join.right
        return " CROSS JOIN ".join(side._compiler_dispatch(self, **named) for side in (join.left, right))


@lru_cache(maxsize=128)
def _compiled(shape: tree.Query, most: int, has_labelled: bool) -> tuple[Statement, str, dict[str, Any]] | None:
    read = {part.variable for part in tree.walk(shape) if isinstance(part, tree.Property | tree.Name)}
    try:
        statement = compile_query(shape, _Tables(has_labelled, read), most)
    except DeclinedError:
        return None
    compiled = _InOrder(sqlite.dialect(paramstyle="named"), statement.sql)
    return statement, str(compiled), dict(compiled.params)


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
            add_functions(db)
            db.create_function(
                "jev_name", 2, lambda i, body: naming.apply(parse_node(i, body)).name, deterministic=True
            )
        try:
            return statement.decode(db.execute(text, parameters).fetchall())
        except sqlite3.OperationalError as error:
            if _BEYOND.search(str(error)):
                return None
            raise

    return run


def _one_of(column: Sql, texts: Sequence[str]) -> Sql:
    if len(texts) == 1:
        return column == _DIALECT.constant(texts[0])
    listed = func.json_each(_DIALECT.constant(texts[0] if MARK in texts else id_list(texts))).table_valued("value")
    return column.in_(sa.select(listed.c.value))


def _decode(value: Any) -> Any:
    return json.loads(value) if isinstance(value, bytes) else value


class _Json(ABC):
    """The properties of a node or an edge, which lie in a JSON document."""

    root = "$"

    @abstractmethod
    def _within(self, read: Callable[[Sql], Sql]) -> Sql:
        """What `read` makes of the document."""

    def _path(self, key: str) -> Sql:
        if _NO_PATH.search(key):
            raise DeclinedError
        return _DIALECT.constant(f'{self.root}."{key}"')

    def stored(self, key: str) -> Term:
        """What SQL has no value for is a blob of its JSON, so that true is not 1."""
        path = self._path(key)

        def read(document: Sql) -> Sql:
            plain = func.json_type(document, path).in_(
                [raw(f"'{name}'") for name in ("text", "integer", "real", "null")]
            )
            blob = sa.cast(document.op("->")(path), sa.LargeBinary())
            return sa.case((plain, func.json_extract(document, path)), else_=blob)

        return Term((self._within(read),), "stored", _decode)

    def typed(self, read: tree.Typed) -> Term:
        path = self._path(read.property.key)

        def convert(document: Sql) -> Sql:
            value = func.json_extract(document, path)
            cases: dict[str, Sql] = dict.fromkeys(_JSON_TYPES.get(read.kind, ()), value)
            if read.in_text:
                cases["text"] = _DIALECT.read_text(value, read.kind, read.dates)
            return sa.case(
                *((raw(f"'{name}'"), sql) for name, sql in cases.items()), value=func.json_type(document, path)
            )

        return term(self._within(convert), read.kind)


@dataclass(frozen=True)
class _Node(_Json):
    """Unless the statement has joined its `body`, that is looked up wherever it is read."""

    id: Sql
    has_labelled: bool
    body: Sql | None = None
    root = "$[3]"

    def _within(self, read: Callable[[Sql], Sql]) -> Sql:
        if self.body is not None:
            return read(self.body)
        row = _NODES.alias()
        body = sa.select(read(row.c.body)).select_from(row).where(row.c.id == self.id)
        return body.correlate_except(row).scalar_subquery()

    def identity(self) -> Term:
        return Term((self.id,), "node", str)

    def name(self) -> Term:
        return term(self._within(lambda body: func.jev_name(self.id, body)), "text")

    def labelled(self, labels: Sequence[str]) -> Sql:
        if self.has_labelled:
            row = _LABELLED.alias()
            return sa.exists().where(_one_of(row.c.label, labels), row.c.id == self.id).correlate_except(row)
        held = func.json_each(self._within(lambda body: body), raw("'$[0]'")).table_valued("value")
        return sa.exists().select_from(held).where(_one_of(held.c.value, labels)).correlate_except(held)

    def among(self, ids: Sequence[str]) -> Sql:
        return _one_of(self.id, ids)

    def fitting(self, variable: tree.Variable) -> list[Sql]:
        labelled = [self.labelled(variable.labels)] if variable.labels else []
        return [self.among(variable.ids), *labelled] if variable.ids else labelled


@dataclass(frozen=True)
class _Edge(_Json):
    row: sa.FromClause

    def _within(self, read: Callable[[Sql], Sql]) -> Sql:
        return read(self.row.c.properties)

    def identity(self) -> Term:
        c, colon = self.row.c, raw("':'")
        derived = raw("'edge:'").concat(c.type).concat(colon).concat(c.src).concat(colon).concat(c.dst)
        return Term((sa.case((c.own_id == raw("''"), derived), else_=c.own_id),), "edge", str)

    def name(self) -> Term:
        raise DeclinedError

    def labelled(self, labels: Sequence[str]) -> Sql:
        raise DeclinedError

    def among(self, ids: Sequence[str]) -> Sql:
        raise DeclinedError


@dataclass(frozen=True)
class _Tables:
    """`read` are the variables whose properties or names are used."""

    has_labelled: bool
    read: Collection[str]
    dialect = _DIALECT

    def start(self, variable: tree.Variable) -> Joined:
        row = _NODES.alias()
        if not self.has_labelled or len(variable.labels) != 1 or variable.ids:
            node = _Node(row.c.id, self.has_labelled, row.c.body)
            return Joined(row, node.fitting(variable), {variable.name: node})
        index = _LABELLED.alias()
        tests = [_one_of(index.c.label, variable.labels)]
        if variable.name not in self.read:
            return Joined(index, tests, {variable.name: _Node(index.c.id, True)})
        node = _Node(index.c.id, True, row.c.body)
        return Joined(index.join(row, sa.true()), [*tests, row.c.key == index.c.key], {variable.name: node})

    def follow(self, move: Follow, bound: Mapping[str, Bound]) -> Joined:
        row, near = _EDGES.alias(), bound[move.near].identity().sql
        types = list(dict.fromkeys(step.type for step in move.steps))
        ends = {"out": (row.c.src, row.c.dst), "in": (row.c.dst, row.c.src)}
        ways = [ends[direction] for direction in dict.fromkeys(step.direction for step in move.steps)] or [ends["out"]]

        def at_far_end(far: Sql) -> list[Sql]:
            if move.brings is None:
                return [far == bound[move.far].identity().sql]
            return [_one_of(far, move.brings.ids)] if move.brings.ids else []

        test = sa.or_(*(sa.and_(here == near, _one_of(row.c.type, types), *at_far_end(far)) for here, far in ways))
        if move.brings is None:
            return Joined(row, [test], {move.link.edge: _Edge(row)})
        far = ways[0][1] if len(ways) == 1 else sa.case((row.c.src == near, row.c.dst), else_=row.c.src)
        node = _Node(far, self.has_labelled)
        table: sa.FromClause = row
        tests = [test, *node.fitting(replace(move.brings, ids=()))]
        # SQLite would build all of a join on the right of a LEFT JOIN first.
        if move.far in self.read and not move.link.optional:
            own = _NODES.alias()
            node, table = replace(node, body=own.c.body), row.join(own, sa.true())
            tests.append(own.c.id == far)
        return Joined(table, tests, {move.link.edge: _Edge(row), move.far: node})

    def join(self, left: sa.FromClause, right: sa.FromClause, on: Sql, optional: bool) -> sa.FromClause:
        return left.join(right, on, isouter=optional)
