"""Translates whole statements: their columns, groups and order, and their combinations."""

from collections.abc import Iterable

import sqlglot
from google.protobuf.json_format import ParseDict
from sqlglot import exp

from graph_service.stores.sql.mapping import GraphMapping
from jev_graph.v1.query_pb2 import Query
from training.from_sql.joins import Joins
from training.from_sql.scope import Field, Json, Scope, UntranslatableError
from training.from_sql.terms import Terms, all_of, in_one_group

_COMBINATIONS: dict[type[exp.Expr], str] = {exp.Union: "union", exp.Intersect: "intersection", exp.Except: "difference"}


def translate(sql: str, mapping: GraphMapping) -> Query:
    """Raises UntranslatableError for SQL that a query cannot say, or that this does not read."""
    return ParseDict(translate_to_json(sql, mapping), Query())


def translate_to_json(sql: str, mapping: GraphMapping) -> Json:
    try:
        statement = sqlglot.parse_one(sql, read="sqlite")
    except sqlglot.errors.SqlglotError as error:
        raise UntranslatableError("SQL that does not parse") from error
    return _query(statement, Scope(mapping))


def _query(statement: exp.Expr, outer: Scope) -> Json:
    statement = statement.unnest()
    if statement.args.get("with_") or statement.args.get("offset"):
        raise UntranslatableError("WITH or OFFSET")
    if isinstance(statement, exp.Select):
        return _Select(statement, outer).query()
    if not (kind := _COMBINATIONS.get(type(statement))):
        raise UntranslatableError("a statement other than SELECT")
    if statement.args.get("order") or statement.args.get("limit") or not statement.args.get("distinct"):
        raise UntranslatableError("a combination that is ordered, limited or keeps repeats")
    first, last = _query(statement.this, outer), _query(statement.expression, outer)
    earlier = first[kind]["queries"] if kind in first else [first]
    return {kind: {"queries": [*earlier, last]}}


def outermost(nodes: Iterable[exp.Expr]) -> list[exp.Expr]:
    """Their parts, apart from those inside an aggregate or a sub-query."""
    return [part for node in nodes for part in node.walk(prune=lambda each: isinstance(each, exp.AggFunc | exp.Query))]


class _Select:
    def __init__(self, select: exp.Select, outer: Scope) -> None:
        self._select = select
        self._scope = outer.inner(select)
        self._joins = Joins(select, self._scope)
        self._terms = Terms(self._scope, _query)
        self._orders: list[exp.Ordered] = order.expressions if (order := select.args.get("order")) else []
        self._order_keys = [self._meant(order.this) for order in self._orders]
        self._groups = [self._meant(key) for key in group.expressions] if (group := select.args.get("group")) else []
        self._having: list[exp.Expr] = [having.this] if (having := select.args.get("having")) else []
        self._returned = [column.unalias() for column in select.expressions]

    def query(self) -> Json:
        columns = [value for column in self._returned for value in self._values(column)]
        tests = [self._terms.condition(test) for test in self._joins.tests]
        order_by = [
            {"value": self._terms.value(key), "descending": bool(order.args.get("desc"))}
            for key, order in zip(self._order_keys, self._orders, strict=True)
        ]
        limit = int(clause.expression.name) if (clause := self._select.args.get("limit")) else None
        extreme = self._deciding_extreme()
        if extreme and self._groups:
            tests.append(self._holds_extreme(extreme))
        elif extreme and extreme in self._returned and not self._having:
            value = self._terms.value(extreme.this)
            columns = [value if column == self._terms.value(extreme) else column for column in columns]
            order_by, limit = [{"value": value, "descending": isinstance(extreme, exp.Max)}], 1
        elif limit != 0 and self._aggregates() and not self._groups and not self._fields(self._returned):
            # There is one row, so its order and its limit say nothing.
            order_by, limit = [], None
        group_by = self._group_by(columns) if self._groups else []
        # To group by what is returned, and aggregate nothing, is just to drop repeats.
        drops_repeats = self._groups and not (group_by or self._having or self._aggregates())
        parts = {
            "match": self._joins.match,
            "where": tests and all_of(tests),
            "columns": [{"value": value} for value in columns],
            "group_by": group_by,
            "having": self._having and self._terms.condition(self._having[0]),
            "order_by": order_by,
            "distinct": bool(self._select.args.get("distinct") or drops_repeats),
        }
        return {name: part for name, part in parts.items() if part} | ({} if limit is None else {"limit": limit})

    def _meant(self, key: exp.Expr) -> exp.Expr:
        """A key to group or order by may be the number or the alias of a column."""
        columns: list[exp.Expr] = self._select.expressions
        if key.is_int and 1 <= int(key.name) <= len(columns):
            return columns[int(key.name) - 1].unalias()
        aliases = {column.alias.casefold(): column.unalias() for column in columns if column.alias}
        return aliases.get(key.name.casefold(), key) if isinstance(key, exp.Column) and not key.table else key

    def _values(self, column: exp.Expr) -> list[Json]:
        if column.is_star:
            return [field.value() for field in self._scope.written_fields(column.text("table"))]
        return [self._terms.value(column)]

    def _fields(self, nodes: Iterable[exp.Expr]) -> list[Field]:
        """The columns that they read outside aggregates."""
        found = (self._scope.find(part) for part in outermost(nodes) if isinstance(part, exp.Column))
        return [field for field in found if field and field.source in self._scope.sources]

    def _aggregates(self) -> list[exp.Expr]:
        parts = outermost([*self._returned, *self._having, *self._order_keys])
        return [part for part in parts if isinstance(part, exp.AggFunc)]

    def _deciding_extreme(self) -> exp.Expr | None:
        """Beside a lone min or max, SQLite takes the columns that vary in a group from the row that has that value."""
        aggregates = self._aggregates()
        if not aggregates or not isinstance(aggregates[0], exp.Min | exp.Max):
            return None
        if any(self._terms.value(other) != self._terms.value(aggregates[0]) for other in aggregates):
            return None
        fixed = self._joins.determined_by(self._fields(self._groups))
        return None if fixed.issuperset(self._fields(self._returned)) else aggregates[0]

    def _holds_extreme(self, extreme: exp.Expr) -> Json:
        """That a row has the least or the greatest value of its group."""
        peers = _Select(self._select, self._scope)
        tests = [peers._terms.condition(test) for test in peers._joins.tests]
        tests += [in_one_group(peers._terms.value(key), self._terms.value(key)) for key in self._groups]
        best = {
            "match": peers._joins.match,
            "where": all_of(tests),
            "columns": [{"value": peers._terms.value(extreme)}],
        }
        return {"equal": {"left": self._terms.value(extreme.this), "right": {"query": best}}}

    def _group_by(self, columns: list[Json]) -> list[Json]:
        """The keys that are not returned. A node stands for its key, and a column that varies in a group is a key."""
        keys: list[Json] = []
        for group in self._groups:
            if (value := self._terms.value(group)) not in columns:
                node = self._joins.node_keyed_by(field) if (field := self._scope.find(group)) else None
                keys.append({"variable": node.variable} if node else value)
        for field in self._fields([*self._having, *self._order_keys]):
            if field.value() not in (*columns, *keys) and {"variable": field.source.variable} not in keys:
                keys.append(field.value())
        return keys
