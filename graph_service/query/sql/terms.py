"""Translates SQL's values. A function is found by its name, in `functions`, `dates` or `aggregates`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from graph_service.query.sql import aggregates, conditions, dates, functions
from graph_service.query.sql.joins import alone
from graph_service.query.sql.passes import function_name
from graph_service.query.sql.scope import Scope, free_variables
from graph_service.query.sql.sources import Rows, Translate, as_source
from graph_service.query.sql.values import (
    NULL,
    Json,
    Value,
    cases,
    has_windows,
    invalid,
    is_aggregate,
    merged,
    negated,
    number,
    own_parts,
    text,
    unsupported,
)
from service_runtime.language.spelling import quote

# Where SQLite's reading of a quoted name as text would only hide a misspelt column.
_NEVER_TEXT = exp.Select, exp.Alias, exp.Ordered, exp.Group, exp.Distinct, exp.Is, exp.Window


@dataclass(frozen=True)
class Terms:
    """`aliases` are the SELECT's own. If `grouped_by` is set, they come before any column that is not among those."""

    scope: Scope
    translate: Translate
    aliases: Mapping[str, exp.Expr]
    grouped_by: Sequence[Json] | None = None

    @property
    def dialect(self) -> str:
        return self.scope.statement.dialect

    @property
    def has_booleans(self) -> bool:
        return self.dialect not in ("sqlite", "mysql")

    def after_grouping(self, keys: Sequence[Json]) -> "Terms":
        return self if self.dialect == "sqlite" else replace(self, grouped_by=keys)

    def of_rows(self) -> "Terms":
        return replace(self, grouped_by=None)

    def condition(self, node: exp.Expr) -> Json:
        self.scope.statement.spend(test := conditions.condition(node, self))
        return test

    def value(self, node: exp.Expr) -> Value:
        self.scope.statement.spend((value := self._value(node)).json)
        return value

    def _value(self, node: exp.Expr) -> Value:
        match node:
            case exp.Column() if not node.is_star:
                return self._column(node)
            case exp.Literal():
                return text(node.name) if node.is_string else _number(node.name)
            case exp.Neg() if isinstance(node.this, exp.Literal) and not node.this.is_string:
                return _number(f"-{node.this.name}")
            case exp.Boolean():
                return Value({"boolean": node.this}, "boolean") if self.has_booleans else _number(str(int(node.this)))
            case exp.Null():
                return NULL
            case exp.Neg() | exp.Add() | exp.Sub() | exp.Mul() | exp.Div() | exp.IntDiv():
                return functions.arithmetic(node, self)
            case exp.DPipe():
                return functions.concatenated([*map(self.value, node.flatten(unnest=False))])
            case exp.Cast():
                return functions.cast(self.value(node.this), node, self)
            case exp.Interval():
                return dates.interval(node, self)
            case exp.Case():
                return self._case(node)
            case exp.Query():
                return self._only_value(node)
            case exp.Window():
                return aggregates.window(node, self)
            case exp.Filter() | exp.WithinGroup():
                return aggregates.aggregate(node, self)
            case exp.Anonymous():
                return self._call(node)
            case exp.Predicate() | exp.Connector() | exp.Not() | exp.Escape():
                return self.truth_of(self.condition(node))
        raise unsupported(f"{'*' if node.is_star else node.key.upper()} as a value")

    def _call(self, node: exp.Anonymous) -> Value:
        name = function_name(node)
        if aggregates.is_aggregate_call(node):
            return aggregates.aggregate(node, self)
        if name in conditions.TEXT_TESTS:
            return self.truth_of(self.condition(node))
        if found := dates.function(name, node.expressions, self) or functions.function(name, node.expressions, self):
            return found
        count = len(node.expressions)
        raise unsupported(f"the function {quote(name)} with {count} argument{'s' * (count != 1)}")

    def _column(self, node: exp.Column) -> Value:
        name, own = node.name.casefold(), self.scope.own(node)
        is_shadowed = own and self.grouped_by is not None and own[0].value(own[1]).json not in self.grouped_by
        if not node.table and name in self.aliases and (is_shadowed or not own):
            others = {alias: each for alias, each in self.aliases.items() if alias != name}
            return replace(self.of_rows(), aliases=others).value(self.aliases[name])
        if found := self.scope.find(node):
            return found[0].value(found[1])
        is_left = isinstance(node.parent, exp.Predicate) and node.arg_key == "this"
        is_column = is_left or isinstance(node.parent, _NEVER_TEXT) or aggregates.is_aggregate_call(node.parent)
        if self.dialect == "sqlite" and not node.table and node.this.args.get("quoted") and not is_column:
            return text(node.name)
        return self.scope.unseen(node)

    def truth_of(self, test: Json) -> Value:
        yes, no = ({"boolean": each} if self.has_booleans else number(int(each)) for each in (True, False))
        json = cases([(test, yes), (negated(test), no)])
        return Value(json, "boolean" if self.has_booleans else "number", whole=True, test=test)

    def _case(self, node: exp.Case) -> Value:
        tested = self.value(node.this) if node.this else None
        tests = [
            conditions.compared("equal", tested, self.value(each.this), self) if tested else self.condition(each.this)
            for each in node.args["ifs"]
        ]
        values = [self.value(each.args["true"]) for each in node.args["ifs"]]
        otherwise = self.value(default) if (default := node.args.get("default")) else NULL
        return merged(
            [*values, otherwise], cases(zip(tests, (each.json for each in values), strict=True), otherwise.json)
        )

    def one_column(self, node: exp.Expr) -> Rows:
        if len((rows := self.translate(node, self.scope)).values) != 1:
            raise invalid(f"a sub-query that gives values needs one column, not {len(rows.values)}")
        return rows

    def _only_value(self, node: exp.Expr) -> Value:
        rows = self.one_column(node)
        query, construct = rows.query, "a sub-query that has several values where one is needed"
        if not rows.is_single or "columns" not in query:
            if free_variables(query):
                raise unsupported(construct.replace("has", "may have"))
            source = as_source(rows, "", self.scope)
            cell = source.value(*source.table.columns).json
            different = {"match": alone(source), "columns": [{"value": cell}], "distinct": True}
            self.scope.statement.doubts.append((construct, different | {"offset": 1, "cut_ties": True}))
            query = query if "columns" in query and "limit" not in query else different
        is_one_group = (
            rows.is_single
            and "columns" in rows.query
            and not rows.keys
            and any(map(is_aggregate, own_parts(rows.query["columns"])))
        )
        query = query if is_one_group else query | {"limit": 1, "cut_ties": True}
        return replace(
            rows.values[0], json={"query": query}, nullable=True, spelt=False, number=None, test=None, counts=None
        )

    def order(self, node: exp.Ordered, value: Value) -> Json:
        if value.kind == "node":
            raise unsupported("an order of nodes by their ids: order them by name")
        flags = {"descending": node.args.get("desc"), "missing_first": node.args.get("nulls_first") and value.nullable}
        return {"value": value.json} | {name: True for name, flag in flags.items() if flag}

    def unless(self, test: Json, construct: str) -> None:
        """The construct is exact only if no row of its table passes the test."""
        used = free_variables(test)
        items = {item.variable: item for item in self.scope.in_sight() if item.variable in used}
        if len(items) > 1 or has_windows([test]) or any(map(is_aggregate, own_parts([test]))):
            raise unsupported(construct)
        match = alone(*items.values()) if items else {}
        self.scope.statement.doubts.append((construct, {"match": match, "where": test}))


def _number(digits: str) -> Value:
    try:
        is_whole = digits.lstrip("-").isdigit() and len(digits) < 21
        value = int(digits) if is_whole else float(digits)
    except ValueError:
        raise invalid(f"{quote(digits)} is no number") from None
    if abs(value) == float("inf"):
        raise invalid(f"{quote(digits)} is too large a number")
    return Value(number(value), "number", is_whole, nullable=False)
