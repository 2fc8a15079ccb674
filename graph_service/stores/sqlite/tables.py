"""How a SQLite store's nodes and edges lie in its tables, for the compiler."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy import func

from graph_service.query import tree
from graph_service.query.planning import Follow
from graph_service.query.values import COUNTS
from graph_service.stores.naming import Naming
from graph_service.stores.relational.dialects import Sql, Term, raw
from graph_service.stores.relational.layout import Bound, DeclinedError, Joined
from graph_service.stores.relational.notations import of_count, of_text
from graph_service.stores.relational.sqlite import Sqlite
from graph_service.stores.relational.terms import Unreadable, supported, term
from graph_service.stores.sqlite.blanks import MARK
from graph_service.stores.sqlite.layout import id_list

_NODES = sa.table("nodes", *map(sa.column, ("key", "id", "body")))
_LABELLED = sa.table("labelled", *map(sa.column, ("label", "id", "key")))
_EDGES = sa.table("edges", *map(sa.column, ("src", "type", "dst", "own_id", "properties")))
# A JSON path has no way to escape these.
_NO_PATH = re.compile(r'["\\\x00-\x1f]|^$')
_JSON_TYPES = {"number": ("integer", "real"), "text": ("text",), "boolean": ("true", "false")}
_DIALECT = Sqlite()


def _one_of(column: Sql, texts: Sequence[str]) -> Sql:
    if len(texts) == 1:
        return column == _DIALECT.constant(texts[0])
    listed = func.json_each(_DIALECT.constant(texts[0] if MARK in texts else id_list(texts))).table_valued("value")
    return column.in_(sa.select(listed.c.value))


def _decode(value: Any) -> Any:
    return json.loads(value) if isinstance(value, bytes) else value


def _respelt(value: Sql, read: tree.Typed, dialect: Sqlite) -> dict[str, Sql]:
    """What is read of the values that are not of the kind themselves, by their type."""
    found = {"text": supported(of_text(value, read, dialect))} if read.in_text else {}
    if read.notation in COUNTS:
        found |= dict.fromkeys(_JSON_TYPES["number"], supported(of_count(value, read, dialect)))
    return found


def _retyped(value: Sql, read: tree.Typed, dialect: Sqlite) -> Term:
    """Of what `_Json.stored` gave."""
    held: dict[str, Sql] = dict.fromkeys(_JSON_TYPES[read.kind], value) if read.kind in ("number", "text") else {}
    if read.kind == "boolean":
        held["blob"] = sa.case((raw("'true'"), raw("1")), (raw("'false'"), raw("0")), value=dialect.as_text(value))
    held |= _respelt(value, read, dialect)
    return term(sa.case(*((raw(f"'{name}'"), sql) for name, sql in held.items()), value=func.typeof(value)), read.kind)


class _Json(Unreadable, ABC):
    """The properties of a node or an edge, which lie in a JSON document."""

    root = "$"
    tables: "Tables"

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

        return Term((self._within(read),), "stored", _decode, retype=partial(_retyped, dialect=self.tables.dialect))

    def typed(self, read: tree.Typed) -> Term:
        path = self._path(read.property.key)

        def convert(document: Sql) -> Sql:
            value = func.json_extract(document, path)
            if read.kind == "date" and read.notation not in COUNTS:
                # No other JSON spells a date.
                return supported(of_text(value, read, self.tables.dialect))
            cases: dict[str, Sql] = dict.fromkeys(_JSON_TYPES.get(read.kind, ()), value)
            cases |= _respelt(value, read, self.tables.dialect)
            return sa.case(
                *((raw(f"'{name}'"), sql) for name, sql in cases.items()), value=func.json_type(document, path)
            )

        return term(self._within(convert), read.kind)


@dataclass(frozen=True)
class _Node(_Json):
    """Unless the statement has joined its `body`, that is looked up wherever it is read."""

    id: Sql
    tables: "Tables"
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
        if (naming := self.tables.portable) is None:
            return term(self._within(lambda body: func.jev_name(self.id, body)), "text")

        def first(body: Sql) -> Sql:
            paths = raw("'$[1]'"), *map(self._path, naming.name_properties)
            return func.coalesce(*(func.nullif(func.json_extract(body, path), raw("''")) for path in paths), self.id)

        return term(self._within(first), "text")

    def labelled(self, labels: Sequence[str]) -> Sql:
        if self.tables.has_labelled:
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
    tables: "Tables"

    def _within(self, read: Callable[[Sql], Sql]) -> Sql:
        return read(self.row.c.properties)

    def identity(self) -> Term:
        c, colon = self.row.c, raw("':'")
        derived = raw("'edge:'").concat(c.type).concat(colon).concat(c.src).concat(colon).concat(c.dst)
        return Term((sa.case((c.own_id == raw("''"), derived), else_=c.own_id),), "edge", str)

    def of_edge(self, part: Literal["relation", "src", "dst"]) -> Term:
        return term(self.row.c.type, "text") if part == "relation" else Term((self.row.c[part],), "node", str)


@dataclass(frozen=True)
class Tables:
    """`read` are the variables whose properties or names are used. With a naming, the statement is `portable`."""

    has_labelled: bool
    read: Collection[str]
    portable: Naming | None = None
    tests_joins = False

    @property
    def dialect(self) -> Sqlite:
        return Sqlite(portable=self.portable is not None)

    def start(self, variable: tree.Variable) -> Joined:
        row = _NODES.alias()
        if not self.has_labelled or len(variable.labels) != 1 or variable.ids:
            node = _Node(row.c.id, self, row.c.body)
            return Joined(row, node.fitting(variable), {variable.name: node})
        index = _LABELLED.alias()
        tests = [_one_of(index.c.label, variable.labels)]
        if variable.name not in self.read:
            return Joined(index, tests, {variable.name: _Node(index.c.id, self)})
        node = _Node(index.c.id, self, row.c.body)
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
            return Joined(row, [test], {move.link.edge: _Edge(row, self)})
        far = ways[0][1] if len(ways) == 1 else sa.case((row.c.src == near, row.c.dst), else_=row.c.src)
        node = _Node(far, self)
        table: sa.FromClause = row
        tests = [test, *node.fitting(replace(move.brings, ids=()))]
        # SQLite would build all of a join on the right of a LEFT JOIN first.
        if move.far in self.read and not move.link.optional:
            own = _NODES.alias()
            node, table = replace(node, body=own.c.body), row.join(own, sa.true())
            tests.append(own.c.id == far)
        return Joined(table, tests, {move.link.edge: _Edge(row, self), move.far: node})

    def join(self, left: sa.FromClause, right: sa.FromClause, on: Sql, optional: bool) -> sa.FromClause:
        return left.join(right, on, isouter=optional)
