"""Translates aggregates and windows."""

from dataclasses import replace
from typing import TYPE_CHECKING

from sqlglot import exp

from graph_service.query.sql.functions import as_number
from graph_service.query.sql.passes import function_name
from graph_service.query.sql.tables import spelt_as
from graph_service.query.sql.values import Json, Value, all_of, call, cases, invalid, merged, number, unsupported, whole
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import quote, unknown

if TYPE_CHECKING:
    from graph_service.query.sql.terms import Terms

_AGGREGATES = {
    **{name: name for name in ("count", "sum", "mean", "median")},
    **dict.fromkeys(("stddev", "stddev_samp", "variance", "var_samp"), "deviation"),
    **dict.fromkeys(("quantile_cont", "percentile_cont"), "percentile"),
    **dict.fromkeys(("count_if", "countif"), "count"),
    **dict.fromkeys(("min", "any_value", "bool_and", "every"), "least"),
    **dict.fromkeys(("max", "bool_or"), "greatest"),
    "avg": "mean",
    "total": "sum",
}
_WINDOWS = {"rank": "rank", "dense_rank": "dense_rank", "row_number": "row_number", "lag": "previous", "lead": "next"}
_METRICS = "measure", "agg"
_ALL_BEFORE = 2**31 - 1


def is_aggregate_call(node: exp.Expr | None) -> bool:
    name = function_name(node) if node else ""
    return name in (*_AGGREGATES, *_METRICS) and not (node and name in ("min", "max") and len(node.expressions) > 1)


def _metric(node: exp.Expr, terms: "Terms") -> Json:
    """MEASURE(revenue), or MEASURE(lines.revenue) to say of which use of its table."""
    metrics, (named, *others) = terms.scope.statement.metrics, node.expressions or [None]
    if others or not isinstance(named, exp.Column):
        raise invalid(f"{function_name(node).upper()}() takes the name of one metric")
    if not (name := spelt_as(named.name, metrics)):
        raise InvalidArgumentError("UNKNOWN_METRIC", unknown("metric", named.name, metrics))
    items = [item for item in terms.scope.items if item.alias and item.table.label == metrics[name]]
    items = [item for item in items if named.table.casefold() in ("", item.alias)]
    if len(items) != 1:
        raise invalid(f"the metric {quote(name)} needs the table {quote(metrics[name])} once in FROM, or its alias")
    if items[0].rows is not None:
        raise unsupported(f"the metric {quote(name)} of a table that is left-joined on other than a key")
    return {"name": name, "of": items[0].variable}


def aggregate(node: exp.Expr, terms: "Terms") -> Value:
    if function_name(called := node.this if isinstance(node, exp.Filter) else node) in _METRICS:
        where = {} if called is node else {"where": terms.of_rows().condition(node.expression.this)}
        return Value({"metric": _metric(called, terms) | where}, "number")
    name, fields, value = _parts(node, terms.of_rows())
    if terms.dialect == "mysql" and name in ("stddev", "variance"):
        raise unsupported(f"MySQL's {name}(), which is of a population: use stddev_samp() or var_samp()")
    json = {_AGGREGATES[name]: fields}
    json = call("power", json, number(2)) if name.startswith("var") else json
    return _result(name, call("coalesce", json, number(0)) if name == "total" else json, value, terms)


def _parts(node: exp.Expr, terms: "Terms") -> tuple[str, Json, Value | None]:
    """Its name in SQL, the fields of its Aggregate, and its operand."""
    tests, fields = [], dict[str, object]()
    if isinstance(node, exp.Filter):
        tests, node = [terms.condition(node.expression.this)], node.this
    arguments, descending = list(node.expressions), False
    if isinstance(node, exp.WithinGroup) and function_name(node.this) == "percentile_cont":
        keys = node.expression.expressions
        arguments, descending = [*(key.this for key in keys), *node.this.expressions], bool(keys[0].args.get("desc"))
        node = node.this
    if not is_aggregate_call(node) or function_name(node) in _METRICS:
        raise unsupported(
            f"{function_name(node) or function_name(node.this) or node.key}() as an aggregate or a window"
        )
    if (function := _AGGREGATES[name := function_name(node)]) == "percentile":
        fraction = terms.value(arguments.pop()).constant if len(arguments) == 2 else None
        if not isinstance(fraction, int | float) or not 0 <= fraction <= 1:
            raise unsupported("a percentile that is not at one constant fraction from 0 to 1")
        fields["fraction"] = 1 - fraction if descending else fraction
    if len(arguments) == 1 and isinstance(arguments[0], exp.Distinct):
        arguments, fields["distinct"] = arguments[0].expressions, True
    if len(arguments) > 1 or not (arguments or name == "count"):
        raise unsupported(f"{name}() of other than one value")
    value = None
    if name in ("count_if", "countif"):
        tests.append(terms.condition(arguments[0]))
    elif arguments and not (name == "count" and arguments[0] == exp.Star()):
        value = terms.value(arguments[0])
        value = (
            value if function in ("count", "least", "greatest") or value.kind == "interval" else as_number(value, terms)
        )
        own = value.json.get("cases", {})
        if len(own.get("cases", ())) == 1 and "otherwise" not in own and "then" in own["cases"][0]:
            tests.append(own["cases"][0]["when"])
            value = replace(value, json=own["cases"][0]["then"])
        if function != "count" or value.constant is None or "distinct" in fields:
            fields["of"] = value.json
    return name, fields | ({"where": all_of(tests)} if tests else {}), value


def _result(name: str, json: Json, of: Value | None, terms: "Terms") -> Value:
    if (function := _AGGREGATES[name]) == "count" or of is None:
        return replace(whole(json), nullable=False)
    if function in ("least", "greatest") or of.kind == "interval":
        return merged([of], json)
    if name != "sum" or not of.whole:
        return Value(json, "number", of.whole if name == "sum" else False)
    # PostgreSQL's sum is whole for a column of 32 bits, and not for one of 64.
    return Value(json, "number", None if terms.dialect == "postgres" and "cases" not in of.json else True)


def window(node: exp.Window, terms: "Terms") -> Value:
    order = node.args["order"].expressions if node.args.get("order") else []
    over: Json = {
        "partition_by": [terms.value(each).json for each in node.args.get("partition_by") or ()],
        "order_by": [terms.order(key, terms.value(key.this)) for key in order],
    }

    def made(function: str, **fields: object) -> Json:
        given = {name: part for name, part in over.items() if part != []}
        return {"window": {"function": f"WINDOW_FUNCTION_{function.upper()}", **given, **fields}}

    if function := _WINDOWS.get(name := function_name(node.this)):
        values = [*map(terms.value, node.this.expressions)]
        if len(values) not in ((1, 2, 3) if name in ("lag", "lead") else (0,)):
            raise unsupported(f"{name}() with {len(values)} arguments")
        if not values:
            return replace(whole(made(function)), nullable=False)
        if not isinstance(distance := values[1].constant if values[1:] else 1, int) or not 0 <= distance <= _ALL_BEFORE:
            raise unsupported(f"{name}() at a distance that is not a constant whole number")
        over |= {} if distance == 1 else {"distance": distance}
        json = made(function, of=values[0].json)
        json = cases([({"missing": made(function, of=number(1))}, values[2].json)], json) if values[2:] else json
        return merged([values[0], *values[2:]], json)
    name, fields, value = _parts(node.this, terms)
    if name not in ("count", "sum", "avg", "mean", "min", "max", "count_if", "countif") or "distinct" in fields:
        raise unsupported(f"{name}({'DISTINCT' * ('distinct' in fields)}) over a window")
    of = cases([(fields["where"], fields.get("of", number(1)))]) if "where" in fields else fields.get("of")
    over |= _frame(node.args["spec"]) if node.args.get("spec") else {}
    return _result(name, made(_AGGREGATES[name], **({"of": of} if of else {})), value, terms)


def _frame(spec: exp.WindowSpec) -> Json:
    kind, start, start_side, end, end_side = (
        (part.name if isinstance(part, exp.Literal) else part if isinstance(part, str | None) else "?") or ""
        for part in map(spec.args.get, ("kind", "start", "start_side", "end", "end_side"))
    )
    first, last = f"{start} {start_side}".upper(), f"{end} {end_side}".upper().strip() or "CURRENT ROW"
    if first == "UNBOUNDED PRECEDING" and last == "UNBOUNDED FOLLOWING":
        return {"order_by": []}
    if last == "CURRENT ROW" and first == "UNBOUNDED PRECEDING":
        return {"preceding": _ALL_BEFORE} if kind.upper() == "ROWS" else {}
    if last == "CURRENT ROW" and kind.upper() == "ROWS" and start.isdecimal() and first.endswith("PRECEDING"):
        return {"preceding": min(int(start[:12]), _ALL_BEFORE)}
    raise unsupported(f"a window's frame of {kind.upper()} from {first.strip()} to {last}")
