"""Parts of a Query, by their fields."""

from collections.abc import Iterable, Sequence
from datetime import datetime, time
from typing import Any, TypeAlias

from jev_graph import Value

Json: TypeAlias = dict[str, Any]

COMPARISONS = {"=": "equal", "!=": "not_equal", "<": "less", "<=": "at_most", ">": "greater", ">=": "at_least"}


def all_of(tests: Iterable[Json | None], kind: str = "all_of") -> Json | None:
    present = [test for test in tests if test]
    return {kind: {"conditions": present}} if len(present) > 1 else next(iter(present), None)


def any_of(tests: Sequence[Json | None]) -> Json | None:
    """None is a test that always holds."""
    return all_of(tests, "any_of") if all(tests) else None


def negated(test: Json | None) -> Json:
    return {"none_of": {"conditions": [test or compared(constant(1), "=", constant(1))]}}


def constant(value: "Value | datetime") -> Json:
    if isinstance(value, datetime):
        return {"text": (value.date() if value.time() == time() else value.replace(microsecond=0)).isoformat()}
    if isinstance(value, bool):
        return {"boolean": value}
    if isinstance(value, int) and 2**53 < abs(value) < 2**63:
        return {"integer": value}
    return {"number": value} if isinstance(value, int | float) else {"text": str(value)}


def compared(left: Json, operator: str, right: Json, ignore_case: bool = False) -> Json:
    return {COMPARISONS[operator]: {"left": left, "right": right, "ignore_case": ignore_case}}


def among(value: Json, constants: Iterable[Value], operator: str = "=") -> Json:
    values = [*map(constant, dict.fromkeys(constants))]
    if len(values) == 1:
        return compared(value, operator, values[0])
    test = {"among": {"value": value, "values": values}}
    return test if operator == "=" else negated(test)


def computed(operator: str, left: Json, right: Json) -> Json:
    return {operator: {"left": left, "right": right}}


def percent(part: Json, whole: Json) -> Json:
    return computed("divide", computed("multiply", constant(100), part), whole)


def window(function: str, of: Json | None = None, order: Sequence[Json] = (), within: Sequence[Json] = ()) -> Json:
    name = f"WINDOW_FUNCTION_{function.upper()}"
    return {"window": {"function": name, "of": of, "partition_by": within, "order_by": order}}
