"""Translates SQL's conditions."""

import re
from typing import TYPE_CHECKING

from sqlglot import exp

from graph_service.query.functions import pattern_parts
from graph_service.query.sql import dates
from graph_service.query.sql.functions import as_number, as_text
from graph_service.query.sql.passes import function_name
from graph_service.query.sql.values import (
    Json,
    Value,
    all_of,
    call,
    is_aggregate,
    joined,
    negated,
    number,
    own_parts,
    sides,
    truth,
    unsupported,
)
from graph_service.query.values import read_period

if TYPE_CHECKING:
    from graph_service.query.sql.terms import Terms

TEXT_TESTS = "contains", "starts_with", "ends_with"
_COMPARISONS: dict[type[exp.Expr], str] = {
    exp.EQ: "equal",
    exp.NEQ: "not_equal",
    exp.LT: "less",
    exp.LTE: "at_most",
    exp.GT: "greater",
    exp.GTE: "at_least",
}
_MIRRORED = {"less": "greater", "at_most": "at_least", "greater": "less", "at_least": "at_most"}
# By whether the pattern starts with %, and whether it ends with one.
_LIKE = {(True, True): "contains", (False, True): "starts_with", (True, False): "ends_with", (False, False): "equal"}
_START_OF_DATE = re.compile(r"\d{4}(-\d\d){0,2}", re.ASCII)


def condition(node: exp.Expr, terms: "Terms") -> Json:
    if kind := _COMPARISONS.get(type(node)):
        return compared(kind, terms.value(node.this), terms.value(node.expression), terms)
    match node:
        case exp.And() | exp.Or():
            parts = [*map(terms.condition, node.flatten(unnest=False))]
            return joined("all_of" if isinstance(node, exp.And) else "any_of", parts)
        case exp.Not():
            return negated(terms.condition(node.this))
        case exp.Is() | exp.NullSafeEQ():
            return _is(node.this, node.expression, terms)
        case exp.NullSafeNEQ():
            return negated(_is(node.this, node.expression, terms))
        case exp.Between():
            value, low, high = (terms.value(node.args[part]) for part in ("this", "low", "high"))
            return _between(value, low, high, terms)
        case exp.In():
            return _among(node, terms)
        case exp.Like() | exp.ILike():
            return _like(node, "\\" if terms.dialect in ("postgres", "mysql") else "", terms)
        case exp.Escape() if isinstance(node.this, exp.Like | exp.ILike) and node.expression.is_string:
            return _like(node.this, node.expression.name, terms)
        case exp.Escape():
            raise unsupported("an ESCAPE that is not constant text")
        case exp.Exists():
            return _exists(node.this, terms)
        case exp.Anonymous() if function_name(node) in TEXT_TESTS:
            if len(node.expressions) != 2:
                raise unsupported(f"{function_name(node)}() with other than two arguments")
            return sides(function_name(node), *(as_text(terms.value(each)).json for each in node.expressions))
    return _is_true(terms.value(node))


def _is_true(value: Value) -> Json:
    if value.test:
        return value.test
    if value.kind not in ("number", "boolean", ""):
        raise unsupported(f"a {value.kind} value as a condition")
    return (
        sides("not_equal", value.json, number(0))
        if value.kind == "number"
        else sides("equal", value.json, {"boolean": True})
    )


def compared(kind: str, left: Value, right: Value, terms: "Terms") -> Json:
    if left.constant is not None and right.constant is None:
        kind, left, right = _MIRRORED.get(kind, kind), right, left
    if left.number and re.fullmatch("[0-9]{1,4}", str(right.constant)):
        return sides(kind, left.number, number(int(right.constant)))
    if (left.number and right.number) or (left.kind, right.kind) in (("text", "number"), ("number", "text")):
        return sides(kind, left.number or left.json, right.number or right.json)
    if {left.kind, right.kind} == {"boolean", "number"} and not (kind.endswith("equal") and right.constant in (0, 1)):
        return sides(kind, as_number(left, terms).json, as_number(right, terms).json)
    if "interval" in (left.kind, right.kind) and left.kind != right.kind:
        raise unsupported("an interval compared with something else")
    if dates.is_dated(left) or dates.is_dated(right):
        return dates.compared(kind, left, right, terms)
    function, constant = left.json.get("call", {}).get("function"), right.constant
    is_recased = function in ("lower", "upper") and isinstance(constant, str) and constant.isascii()
    if kind.endswith("equal") and is_recased and constant == getattr(constant, function)():
        return {kind: {"left": left.json["call"]["arguments"][0], "right": right.json, "ignore_case": True}}
    return sides(kind, left.json, right.json)


def _is(left: exp.Expr, right: exp.Expr, terms: "Terms") -> Json:
    """It is never unknown."""
    one = terms.value(left)
    if isinstance(right, exp.Null):
        return {"missing": one.json}
    if isinstance(right, exp.Boolean):
        return all_of([negated({"missing": one.json}), _is_true(one) if right.this else negated(_is_true(one))])
    other = terms.value(right)
    absent = [{"missing": each.json} for each in (one, other) if each.constant is None] or [truth(False)]
    same = all_of([*map(negated, absent), compared("equal", one, other, terms)])
    return joined("any_of", [same, all_of(absent)]) if len(absent) == 2 else same


def _between(value: Value, low: Value, high: Value, terms: "Terms") -> Json:
    tests = compared("at_least", value, low, terms), compared("at_most", value, high, terms)
    lower, upper = tests[0].get("at_least"), tests[1].get("at_most")
    if lower and upper and lower["left"] == upper["left"]:
        return {"between": {"value": lower["left"], "low": lower["right"], "high": upper["right"]}}
    return all_of(tests)


def _among(node: exp.In, terms: "Terms") -> Json:
    value = terms.value(node.this)
    query = node.args.get("query") or next(
        (e for e in node.expressions if isinstance(e, exp.Query) and len(node.expressions) == 1), None
    )
    if query:
        rows = terms.one_column(query)
        return {
            "among": {
                "value": value.number if value.number and rows.values[0].kind == "number" else value.json,
                "query": rows.query,
            }
        }
    if not (listed := [*map(terms.value, node.expressions)]):
        return truth(False)
    tests = [compared("equal", value, each, terms) for each in listed]
    pairs = [test.get("equal", {}) for test in tests]
    is_plain = all(pair.keys() == {"left", "right"} and pair["left"] == pairs[0]["left"] for pair in pairs)
    if is_plain and all(Value(pair["right"]).constant is not None for pair in pairs):
        return {"among": {"value": pairs[0]["left"], "values": [pair["right"] for pair in pairs]}}
    return joined("any_of", tests)


def _like(node: exp.Expr, escape: str, terms: "Terms") -> Json:
    value, pattern = terms.value(node.this), terms.value(node.expression)
    if pattern.constant is None or len(escape) > 1:
        raise unsupported("a LIKE pattern that is not constant")
    given = re.findall(f"{re.escape(escape)}.|." if escape else ".", str(pattern.constant), re.DOTALL)
    escaped = "".join(f"\\{part[-1]}" if len(part) > 1 or part == "\\" else part for part in given)
    parts = pattern_parts(escaped)
    starts, ends = (bool(parts) and parts[at] == ("%", True) for at in (0, -1))
    while parts and parts[-1] == ("%", True):
        parts.pop()
    while parts and parts[0] == ("%", True):
        parts.pop(0)
    plain, is_simple = "".join(sign for sign, _ in parts), not any(wild for _, wild in parts)
    period = plain.removesuffix("-")
    if (
        value.kind == "date"
        and is_simple
        and ends
        and not starts
        and _START_OF_DATE.fullmatch(period)
        and read_period(period, "iso")
    ):
        return sides("equal", value.json, {"text": period})
    ignores_case = (
        isinstance(node, exp.ILike) or terms.dialect in ("sqlite", "mysql")
    ) and plain.lower() != plain.upper()
    kind, right = (_LIKE[starts, ends], plain) if is_simple else ("like", escaped)
    left = as_text(value).json
    left = call("concat", left) if kind == "equal" and value.kind != "text" and "property" in left else left
    return {kind: {"left": left, "right": {"text": right}} | ({"ignore_case": True} if ignores_case else {})}


def _exists(node: exp.Expr, terms: "Terms") -> Json:
    rows = terms.translate(node, terms.scope)
    query = {name: part for name, part in rows.query.items() if name not in ("order_by", "limit", "cut_ties")}
    aggregates = [part for part in own_parts(query.get("columns", ())) if is_aggregate(part)]
    if query.keys() <= {"match", "where", "columns", "distinct"} and not aggregates:
        return {"exists": {part: query[part] for part in ("match", "where") if part in query}}
    if "columns" not in query or "offset" in query:
        raise unsupported("EXISTS over a combination or an OFFSET")
    if not rows.keys and aggregates and "having" not in query:
        return truth(True)
    groups = {"group_by": [*query.get("group_by", ()), *rows.keys]} if "having" in query or aggregates else {}
    return {"among": {"value": number(1), "query": query | groups | {"columns": [{"value": number(1)}]}}}
