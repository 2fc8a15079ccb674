"""Aggregates, which take one value at a time."""

import math
from collections.abc import Hashable
from decimal import Decimal
from typing import Any

from graph_service.query import tree
from graph_service.query.functions import fitted
from graph_service.query.tree import Aggregate, Expression
from graph_service.query.values import identity

_EACH_MATCH = tree.Constant(True, "boolean")
# The room that a bare number takes, beside a row.
_NUMBER = 0.05


def taken_by(aggregate: Aggregate) -> Expression:
    """The value that it takes of a match, which is missing where it takes none."""
    value = aggregate.operand or _EACH_MATCH
    return tree.Cases((tree.Case(aggregate.where, value),)) if aggregate.where else value


class Accumulator:
    __slots__ = ("_aggregate", "_count", "_is_whole", "_seen", "_value")

    def __init__(self, aggregate: Aggregate) -> None:
        self._aggregate = aggregate
        self._count, self._is_whole = 0, True
        self._value: Any = [] if aggregate.function in ("percentile", "deviation") else None
        self._seen: set[Hashable] | None = set() if aggregate.distinct or aggregate.once_per else None

    def add(self, value: Any, holder: str | None = None) -> float:
        """How much had to be held, where a row is 1. `holder` is the id for `once_per`."""
        if value is None:
            return 0
        if self._seen is not None:
            if (key := (holder, identity(value))) in self._seen:
                return 0
            self._seen.add(key)
        function, held = self._aggregate.function, float(self._seen is not None)
        self._count += 1
        if function in ("percentile", "deviation"):
            self._value.append(value)
            return held + _NUMBER
        if function in ("sum", "mean"):
            self._value = (self._value or 0) + self._exact(value)
            self._is_whole &= isinstance(value, int)
        elif self._value is None or function == "count":
            self._value = value
        else:
            self._value = (min if function == "least" else max)(self._value, value)
        return held

    def _exact(self, number: float) -> int | Decimal:
        """As the decimal that it stands for. The last digits of a product of decimals are a double's error."""
        return (
            number if isinstance(number, int) else Decimal(f"{number:.15g}" if self._aggregate.scale else repr(number))
        )

    def result(self) -> Any:
        function = self._aggregate.function
        if function == "count":
            return self._count
        if not self._count or function in ("least", "greatest"):
            return self._value if self._count else None
        if function == "percentile":
            return _percentile(sorted(self._value), self._aggregate.fraction)
        if function == "deviation":
            return _deviation(self._value)
        total = self._value if self._is_whole else float(self._value)
        return fitted(total if function == "sum" else total / self._count)


def _percentile(ordered: list[float], fraction: float) -> float | None:
    place = fraction * (len(ordered) - 1)
    low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
    return fitted(low + (high - low) * (place - math.floor(place)))


def _deviation(values: list[float]) -> float | None:
    if len(values) < 2:
        return None
    mean = sum(values) / len(values)
    return fitted(math.sqrt(sum((value - mean) * (value - mean) for value in values) / (len(values) - 1)))
