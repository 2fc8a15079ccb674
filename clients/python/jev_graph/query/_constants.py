"""Python's values as the constants of a query."""

import datetime
import math
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

from jev_graph.query._tree import Fields

Constant: TypeAlias = str | bool | int | float | Decimal | datetime.date

# A double holds every whole number up to this.
_EXACT_IN_DOUBLE = 2**53
_INTEGER_BOUND = 2**63


def constant(value: object) -> Fields:
    if value is None:
        raise TypeError("None is not a value in a query: test for it with x.missing() or ~x.missing()")
    if isinstance(value, bool):
        return {"boolean": value}
    if isinstance(value, str):
        return {"text": value}
    if isinstance(value, datetime.date):
        return {"text": value.isoformat()}
    if isinstance(value, int | Real | Decimal):
        return _number(value)
    hint = ": to test for one of several, use x.among(...)" if isinstance(value, list | tuple | set) else ""
    raise TypeError(f"a {type(value).__name__} is not a value in a query{hint}")


def _number(value: Any) -> Fields:
    try:
        nearest = float(value)
    except OverflowError:
        nearest = math.inf
    if not math.isfinite(nearest):
        raise ValueError("a number in a query must be finite, and within the range of a float")
    whole = int(value)
    if abs(whole) > _EXACT_IN_DOUBLE and -_INTEGER_BOUND <= whole < _INTEGER_BOUND:
        return {"integer": whole}
    return {"number": nearest}
