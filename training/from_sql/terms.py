"""Translates SQL's values and conditions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from training.from_sql.scope import Json, Scope, UntranslatableError

_Kinds = dict[type[exp.Expr], str]
_ARITHMETIC: _Kinds = {exp.Add: "add", exp.Sub: "subtract", exp.Mul: "multiply", exp.Div: "divide"}
_AGGREGATES: _Kinds = {exp.Count: "count", exp.Sum: "sum", exp.Avg: "mean", exp.Min: "least", exp.Max: "greatest"}
_COMPARISONS: _Kinds = {
    exp.EQ: "equal",
    exp.NEQ: "not_equal",
    exp.LT: "less",
    exp.LTE: "at_most",
    exp.GT: "greater",
    exp.GTE: "at_least",
}
# By whether the pattern starts with %, and whether it ends with one.
_LIKE = {(True, True): "contains", (False, True): "starts_with", (True, False): "ends_with", (False, False): "equal"}
_LARGEST_EXACT_DOUBLE = 2**53


def all_of(tests: Sequence[Json]) -> Json:
    return tests[0] if len(tests) == 1 else {"all_of": {"conditions": list(tests)}}


def in_one_group(one: Json, other: Json) -> Json:
    """Missing values are not equal, but they are grouped together."""
    both_missing = all_of([{"missing": one}, {"missing": other}])
    return {"any_of": {"conditions": [{"equal": {"left": one, "right": other}}, both_missing]}}


def _negated(test: Json) -> Json:
    return {"none_of": {"conditions": [test]}}


def _is_aggregate(value: Json) -> bool:
    ((kind, part),) = value.items()
    return kind in _AGGREGATES.values() or (kind in _ARITHMETIC.values() and any(map(_is_aggregate, part.values())))


def _has_one_value(query: Json) -> bool:
    if "columns" not in query:
        return False
    value = query["columns"][0]["value"]
    if query.get("limit") == 1 and "order_by" in query and query["order_by"][0]["value"] == value:
        return True
    return _is_aggregate(value) and "group_by" not in query


def _extreme(query: Json, function: str) -> Json:
    """The least or the greatest of a sub-query's values."""
    if query.keys() & {"limit", "group_by", "having"} or "columns" not in query:
        raise UntranslatableError("an aggregate of a limited, grouped or combined sub-query")
    rows = {part: query[part] for part in ("match", "where") if part in query}
    return rows | {"columns": [{"value": {function: {"of": query["columns"][0]["value"]}}}]}


def _number(text: str) -> Json:
    is_large = text.lstrip("-").isdigit() and abs(int(text)) > _LARGEST_EXACT_DOUBLE
    return {"integer": int(text)} if is_large else {"number": float(text)}


@dataclass(frozen=True)
class Terms:
    """`sub_query` translates a statement inside a scope."""

    scope: Scope
    sub_query: Callable[[exp.Expr, Scope], Json]

    def value(self, node: exp.Expr) -> Json:
        node = node.unnest()
        if field := self.scope.find(node):
            return field.value()
        if kind := _ARITHMETIC.get(type(node)):
            return {kind: {"left": self.value(node.this), "right": self.value(node.expression)}}
        if kind := _AGGREGATES.get(type(node)):
            return {kind: self._aggregated(node.this)}
        match node:
            case exp.Column():
                # SQLite reads a double-quoted word that is no column as text.
                if node.table or not node.this.args.get("quoted"):
                    raise UntranslatableError("a column that the mapping lacks")
                return {"text": node.name}
            case exp.Literal():
                return {"text": node.name} if node.is_string else _number(node.name)
            case exp.Neg() if node.this.is_number:
                return _number(f"-{node.this.name}")
            case exp.Query():
                if not _has_one_value(query := self.sub_query(node, self.scope)):
                    raise UntranslatableError("the first of a sub-query's values")
                return {"query": query}
        raise UntranslatableError(f"the value {node.key.upper()}")

    def _aggregated(self, argument: exp.Expr | None) -> Json:
        if argument is None or isinstance(argument, exp.Star):
            return {}
        if isinstance(argument, exp.Distinct):
            return {"of": self.value(argument.expressions[0]), "distinct": True}
        return {"of": self.value(argument)}

    def condition(self, node: exp.Expr) -> Json:
        node = node.unnest()
        test = self._affirmed(node)
        return _negated(test) if node.args.get("negate") else test

    def _affirmed(self, node: exp.Expr) -> Json:
        if kind := _COMPARISONS.get(type(node)):
            return self._comparison(kind, self.value(node.this), node.expression.unnest())
        match node:
            case exp.And() | exp.Or():
                parts = [self.condition(part) for part in node.flatten()]
                return {"all_of" if isinstance(node, exp.And) else "any_of": {"conditions": parts}}
            case exp.Not():
                return _negated(self.condition(node.this))
            case exp.Is() if isinstance(node.expression, exp.Null):
                return {"missing": self.value(node.this)}
            case exp.Between():
                bounds = {bound: self.value(node.args[bound]) for bound in ("low", "high")}
                return {"between": {"value": self.value(node.this), **bounds}}
            case exp.In() if query := node.args.get("query"):
                return {"among": {"value": self.value(node.this), "query": self.sub_query(query, self.scope)}}
            case exp.In():
                return {"among": {"value": self.value(node.this), "values": [*map(self.value, node.expressions)]}}
            case exp.Like():
                return self._like(self.value(node.this), self.value(node.expression))
        raise UntranslatableError(f"the condition {node.key.upper()}")

    def _comparison(self, kind: str, left: Json, right: exp.Expr) -> Json:
        if not isinstance(right, exp.Query):
            return {kind: {"left": left, "right": self.value(right)}}
        query = self.sub_query(right, self.scope)
        if _has_one_value(query):
            return {kind: {"left": left, "right": {"query": query}}}
        # SQLite takes whichever row comes first. To equal is to be one of them, and to exceed is to exceed them all.
        if kind in ("equal", "not_equal"):
            among = {"among": {"value": left, "query": query}}
            return among if kind == "equal" else _negated(among)
        function = "greatest" if kind in ("greater", "at_least") else "least"
        return {kind: {"left": left, "right": {"query": _extreme(query, function)}}}

    def _like(self, value: Json, pattern: Json) -> Json:
        if "text" not in pattern:
            raise UntranslatableError("a LIKE pattern that is not text")
        text = pattern["text"]
        if {"%", "_"} & set(text.strip("%")):
            raise UntranslatableError("a wildcard inside a LIKE pattern")
        kind = _LIKE[text.startswith("%"), text.endswith("%")]
        return {kind: {"left": value, "right": {"text": text.strip("%")}, "ignore_case": True}}
