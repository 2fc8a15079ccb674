"""Takes a query's JSON apart."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from explorer_service.reading.grammar.compiling.parts import Json, all_of

FUNCTIONS = ("count", "sum", "mean", "least", "greatest", "median", "deviation", "percentile")


def only(part: Json) -> tuple[str, Any]:
    """Its key and value, or two blanks if it has not just one."""
    return next(iter(part.items())) if len(part) == 1 else ("", {})


def joined(condition: Json | None, kind: str = "all_of") -> list[Json]:
    if not condition:
        return []
    return (
        [p for each in condition[kind]["conditions"] for p in joined(each, kind)] if kind in condition else [condition]
    )


def number_in(value: Json | None) -> float | None:
    return float(only(value)[1]) if value and only(value)[0] in ("number", "integer") else None


def within(part: Any, into_queries: bool = False) -> Iterator[tuple[str, Any]]:
    """Each key with its value, at any depth."""
    for key, value in part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ():
        yield str(key), value
        if into_queries or key not in ("query", "exists"):
            yield from within(value, into_queries)


def aggregates(part: Any) -> list[Json]:
    return [value for key, value in within(part) if key in FUNCTIONS and isinstance(value, dict)]


def mapped(part: Any, change: Callable[[Json], Json]) -> Any:
    """With `change` applied to every object, children first."""
    if isinstance(part, dict):
        return change({key: mapped(value, change) for key, value in part.items() if value is not None})
    return [mapped(each, change) for each in part] if isinstance(part, list) else part


def simplified(query: Json) -> Json:
    """Without rounding and guards against nothing, and with a CASE in an aggregate as its condition."""
    return dict(mapped(query, _simpler))


def _simpler(part: Json) -> Json:
    kind, inner = only(part)
    if kind == "call" and inner["function"] in ("round", "lower", "upper", "trim", "number", "truncate"):
        return dict(inner["arguments"][0])
    if kind == "call" and inner["function"] == "coalesce" and number_in(inner["arguments"][-1]) == 0:
        return dict(inner["arguments"][0])
    if (
        kind == "cases"
        and isinstance(inner, dict)
        and len(inner["cases"]) == 1
        and not inner["cases"][0].get("then")
        and "otherwise" in inner
    ):
        return dict(inner["otherwise"])
    cases = inner.get("of", {}).get("cases") if kind in FUNCTIONS and isinstance(inner, dict) else None
    if not cases or not (is_truth(inner["of"]) or len(cases["cases"]) == 1):
        return part
    when, then = cases["cases"][0]["when"], cases["cases"][0].get("then", {})
    weight, zeroed = 1 if then == {"boolean": True} else number_in(then), number_in(cases.get("otherwise")) == 0
    where = all_of([inner.get("where"), when])
    if kind == "mean" and weight and (zeroed or is_truth(inner["of"])):
        return {
            "divide": {
                "left": {"multiply": {"left": {"number": weight}, "right": {"count": {"where": where}}}},
                "right": {"count": {}},
            }
        }
    if "otherwise" in cases and not (zeroed and kind == "sum"):
        return part
    return (
        {"count": {"where": where}}
        if weight == 1 and kind in ("sum", "count")
        else {kind: inner | {"of": then, "where": where}}
    )


def is_truth(value: Json) -> bool:
    """Whether it is a condition that stands as a value."""
    return bool(value.get("cases", {}).get("cases", [{}])[0].get("then") == {"boolean": True})


class Product(NamedTuple):
    coefficient: float
    above: list[Json]
    below: list[Json]


def product(value: Json) -> Product:
    kind, part = only(value)
    if (number := number_in(value)) is not None:
        return Product(number, [], [])
    if kind not in ("multiply", "divide"):
        return Product(1, [value], [])
    left, right = product(part["left"]), product(part["right"])
    if kind == "multiply":
        return Product(left.coefficient * right.coefficient, left.above + right.above, left.below + right.below)
    coefficient = left.coefficient / right.coefficient if right.coefficient else math.inf
    return Product(coefficient, left.above + right.below, left.below + right.above)


def unfiltered(value: Json) -> tuple[Json, list[Json]]:
    """The value without the conditions that all its aggregates have, and those."""
    own = [joined(each.get("where")) for each in aggregates(value)]
    shared = [test for test in own[0] if all(test in other for other in own)] if own else []

    def change(part: Json) -> Json:
        kind, inner = only(part)
        if kind not in FUNCTIONS or not isinstance(inner, dict):
            return part
        rest = all_of(test for test in joined(inner.get("where")) if test not in shared)
        return {kind: {key: each for key, each in (inner | {"where": rest}).items() if each}}

    return mapped(value, change), shared
