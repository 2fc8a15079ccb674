"""Translates arithmetic, casts, and the functions of numbers and of text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sqlglot import exp

from graph_service.query.sql import dates
from graph_service.query.sql.values import (
    NULL,
    Json,
    Value,
    all_of,
    call,
    cases,
    merged,
    negated,
    number,
    sides,
    text,
    unsupported,
    whole,
)

if TYPE_CHECKING:
    from graph_service.query.sql.terms import Terms

_ARITHMETIC: dict[type[exp.Expr], str] = {exp.Add: "add", exp.Sub: "subtract", exp.Mul: "multiply"}
_SYNONYMS = {
    "ceil": "ceiling",
    "trunc": "truncate",
    "pow": "power",
    "mod": "remainder",
    "ifnull": "coalesce",
    "nvl": "coalesce",
    "substr": "substring",
    "instr": "position",
    "strpos": "position",
    "lcase": "lower",
    "ucase": "upper",
    "len": "length",
    "char_length": "length",
    "character_length": "length",
    "max": "greatest",
    "min": "least",
}
_TYPES = exp.DataType


def as_number(value: Value, terms: "Terms") -> Value:
    if value.kind == "boolean":
        test = value.test or sides("equal", value.json, {"boolean": True})
        return whole(cases([(test, number(1)), (negated(test), number(0))]))
    if value.number:
        return whole(value.number)
    if value.kind == "date" and terms.dialect == "sqlite":
        # SQLite reads the digits that the text starts with.
        return whole({"year": value.json})
    if value.kind == "text":
        read = call("number", value.json)
        terms.unless(
            all_of([{"missing": read}, negated({"missing": value.json})]), "text that is no number, as a number"
        )
        return Value(read, "number", "." not in value.constant if isinstance(value.constant, str) else None)
    if value.kind not in ("number", ""):
        raise unsupported(f"{'an' if value.kind == 'interval' else 'a'} {value.kind} as a number")
    return value


def as_text(value: Value) -> Value:
    if value.kind == "number" and not (value.whole or value.spelt):
        raise unsupported("a number with a fraction as text, which each database writes in its own way")
    if value.kind == "number":
        return (
            text(str(value.constant))
            if value.constant is not None
            else Value(
                call("concat", value.json), "text", number=value.json if value.whole and not value.spelt else None
            )
        )
    if value.kind == "date":
        return dates.as_text(value)
    if value.kind not in ("text", ""):
        raise unsupported(f"{'an' if value.kind == 'interval' else 'a'} {value.kind} as text")
    return value


def concatenated(values: Sequence[Value]) -> Value:
    texts = [as_text(value) for value in values]
    if all(isinstance(each.constant, str) for each in texts):
        return text("".join(each.constant for each in texts))
    # It writes a number's digits itself.
    return Value(
        call("concat", *(v.json if v.kind == "number" else t.json for v, t in zip(values, texts, strict=True))), "text"
    )


def _all_whole(*values: Value) -> bool | None:
    return merged(values, {}).whole


def arithmetic(node: exp.Expr, terms: "Terms") -> Value:
    if isinstance(node, exp.Neg):
        value = as_number(terms.value(node.this), terms)
        return Value(sides("subtract", number(0), value.json), "number", value.whole)
    if isinstance(node, exp.Add | exp.Sub) and (moved := dates.with_interval(node, terms)):
        return moved
    left, right = terms.value(node.this), terms.value(node.expression)
    if isinstance(node, exp.Add | exp.Sub) and (
        dated := dates.arithmetic(left, right, isinstance(node, exp.Sub), terms)
    ):
        return dated
    left, right = as_number(left, terms), as_number(right, terms)
    is_whole = _all_whole(left, right)
    if isinstance(node, exp.Mul) and 1 in (left.constant, right.constant):
        # It only makes the other's division keep its fraction.
        return Value((right if left.constant == 1 else left).json, "number", is_whole)
    if kind := _ARITHMETIC.get(type(node)):
        return Value(sides(kind, left.json, right.json), "number", is_whole)
    quotient = sides("divide", left.json, _divisor(right.json))
    drops_fraction = isinstance(node, exp.IntDiv) or terms.dialect in ("sqlite", "postgres", "trino")
    if drops_fraction and is_whole is None:
        raise unsupported("a division that may or may not drop its fraction: multiply one side by 1.0")
    if drops_fraction and (is_whole or terms.dialect == "mysql"):
        return whole(call("truncate", quotient))
    return Value(quotient, "number")


def _divisor(value: Json) -> Json:
    """A division by 0 is missing anyway."""
    inner: Json = value.get("cases", {}).get("otherwise", {})
    return inner if value == _null_if(inner, sides("equal", inner, number(0))) else value


def _null_if(value: Json, test: Json) -> Json:
    return cases([(test, NULL.json)], value)


def cast(value: Value, node: exp.Cast, terms: "Terms") -> Value:
    to, is_sqlite = node.to, terms.dialect == "sqlite"
    sizes = [int(each.name) for each in to.expressions if each.name.isdigit()]
    if to.is_type(*_TYPES.TEXT_TYPES):
        is_cut = sizes and terms.dialect not in ("sqlite", "duckdb")
        return (
            Value(call("substring", as_text(value).json, number(1), number(sizes[0])), "text")
            if is_cut
            else as_text(value)
        )
    if to.is_type("date", "timestamp", "datetime", "timestampntz", "timestamptz") and not is_sqlite:
        return dates.day_of(value) if to.is_type("date") else dates.as_date(value)
    if to.is_type("boolean") and value.kind == "boolean":
        return value
    if not to.is_type(*_TYPES.NUMERIC_TYPES) or to.is_type("bit"):
        raise unsupported(f"a cast to {to.this.name}")
    is_tried = isinstance(node, exp.TryCast) and value.kind == "text" and not value.number
    value = Value(call("number", value.json), "number", None) if is_tried else as_number(value, terms)
    plain = replace(value, kind="number", spelt=False, counts=None)
    if to.is_type(*_TYPES.INTEGER_TYPES):
        return plain if value.whole else _as_whole(value.json, terms)
    if to.is_type("decimal") and is_sqlite:
        return plain
    is_rounded = to.is_type("decimal") and not value.whole and (sizes or terms.dialect != "postgres")
    return replace(
        plain, json=call("round", value.json, number([*sizes, 0, 0][1])) if is_rounded else value.json, whole=False
    )


def _as_whole(value: Json, terms: "Terms") -> Value:
    inner = value.get("call", {})
    if inner.get("function") in ("floor", "ceiling", "truncate", "round") and len(inner["arguments"]) == 1:
        return whole(value)
    if terms.dialect in ("duckdb", "postgres"):
        is_half = sides("equal", call("remainder", call("abs", value), number(2)), number(0.5))
        terms.unless(is_half, "a cast to a whole number, whose halves depend on the type: use round() or floor()")
    return whole(call("truncate" if terms.dialect == "sqlite" else "round", value))


def function(written: str, nodes: Sequence[exp.Expr], terms: "Terms") -> Value | None:
    name, values = _SYNONYMS.get(written, written), [*map(terms.value, nodes)]
    match name, values:
        case "coalesce", [_, *_]:
            return merged(values, call(name, *(each.json for each in values)))
        case "nullif", [value, other]:
            return merged([value], _null_if(value.json, sides("equal", value.json, other.json)))
        case "greatest" | "least", [_, _, *_]:
            return _extreme(name, values, terms)
        case "concat", [_, *_] if terms.dialect in ("mysql", "trino"):
            return concatenated(values)
        case "concat", [_, *_]:
            texts = [as_text(value) for value in values]
            return concatenated(
                [Value(call("coalesce", t.json, text("").json), "text") if t.constant is None else t for t in texts]
            )
        case "length", [_] if written == "length" and terms.dialect == "mysql":
            raise unsupported("MySQL's length(), which counts bytes: use char_length()")
    return _of_numbers(name, values, terms) or _of_text(name, values, terms)


def _of_numbers(name: str, given: Sequence[Value], terms: "Terms") -> Value | None:
    if len(given) not in {"round": (1, 2), "power": (2,), "remainder": (2,)}.get(name, (1,)):
        return None
    if name not in ("abs", "floor", "ceiling", "truncate", "sqrt", "round", "power", "remainder"):
        return None
    values = [as_number(value, terms) for value in given]
    is_whole = (
        _all_whole(*values)
        if name in ("abs", "remainder") or (terms.dialect != "postgres" and name in ("floor", "ceiling", "truncate"))
        else False
    )
    parts = [value.json for value in values]
    if terms.dialect == "sqlite" and name == "remainder" and not is_whole:
        raise unsupported("SQLite's % of a fraction")
    if (
        terms.dialect == "sqlite"
        and name == "round"
        and isinstance(digits := values[-1].constant, int)
        and len(values) > 1
    ):
        parts[1] = number(max(digits, 0))
    if name == "round" and terms.dialect in ("trino", "duckdb"):
        is_whole = values[0].whole
    return Value(call(name, *parts), "number", is_whole)


def _of_text(name: str, values: Sequence[Value], terms: "Terms") -> Value | None:
    match name, values:
        case ("lower" | "upper" | "trim", [_]) | ("replace", [_, _, _]):
            return Value(call(name, *(as_text(each).json for each in values)), "text")
        case ("length", [_]) | ("position", [_, _]):
            return whole(call(name, *(as_text(each).json for each in values)))
        case "locate", [part, value]:
            return _of_text("position", [value, part], terms)
        case "left", [value, length] if _is_at_least(0, length.json):
            return _substring(value, whole(number(1)), length, terms)
        case "right", [value, length] if _is_at_least(1, length.json) and length.constant is not None:
            return _substring(value, whole(number(-length.constant)), None, terms, from_end=True)
        case "substring", [value, start, *rest] if len(rest) < 2:
            return _substring(value, start, next(iter(rest), None), terms, terms.dialect != "postgres")
    return None


def _is_at_least(least: int, value: Json) -> bool:
    if "add" in value:
        amount = value["add"]["right"].get("number")
        return isinstance(amount, int) and _is_at_least(least - amount, value["add"]["left"])
    if isinstance(value.get("number"), int):
        return bool(value["number"] >= least)
    return least <= 0 and value.get("call", {}).get("function") in ("length", "position")


def _substring(value: Value, start: Value, length: Value | None, terms: "Terms", from_end: bool = False) -> Value:
    is_start = value.kind == "date" and start.constant in (0, 1) and length and isinstance(length.constant, int)
    if is_start and length and (period := dates.leading(value, start.constant + length.constant - 1)):
        return period
    whole_text, first = as_text(value).json, start.json
    if start.kind not in ("number", "") or (length and length.kind not in ("number", "")):
        raise unsupported("substring() with a pattern")
    if from_end and isinstance(start.constant, int) and start.constant < 0:
        first = sides("add", call("length", whole_text), number(start.constant + 1))
    elif terms.dialect != "postgres" and not _is_at_least(least := int(terms.dialect in ("mysql", "trino")), first):
        terms.unless(sides("less", first, number(least)), "substring() from before the start of its text")
    # These two read backwards, but find nothing before the first character.
    if length and terms.dialect in ("sqlite", "duckdb") and start.constant != 1 and not _is_at_least(0, length.json):
        terms.unless(sides("less", length.json, number(0)), "substring() with a negative length")
    return Value(call("substring", whole_text, first, *([length.json] if length else [])), "text")


def _extreme(name: str, values: Sequence[Value], terms: "Terms") -> Value:
    best = values[0].json
    for value in (each.json for each in values[1:]):
        wins = sides("at_least" if name == "greatest" else "at_most", best, value)
        skips_missing = terms.dialect in ("duckdb", "postgres")
        best = cases([(wins, best), (negated(wins), value)], call("coalesce", best, value) if skips_missing else None)
    return merged(values, best)
