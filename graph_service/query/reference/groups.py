"""Aggregates, which take one value at a time."""

from collections.abc import Hashable
from typing import Any

from graph_service.query.reference.expressions import fitted
from graph_service.query.tree import Aggregate
from graph_service.query.values import identity


class Accumulator:
    __slots__ = ("_aggregate", "_count", "_seen", "_value")

    def __init__(self, aggregate: Aggregate) -> None:
        self._aggregate = aggregate
        self._count = 0
        self._value: Any = None
        self._seen: set[Hashable] | None = set() if aggregate.distinct else None

    def add(self, value: Any) -> bool:
        """Whether the value had to be held."""
        if value is None or (self._seen is not None and identity(value) in self._seen):
            return False
        function = self._aggregate.function
        self._count += 1
        if self._value is None or function == "count":
            self._value = value
        elif function in ("sum", "mean"):
            self._value += value
        else:
            self._value = (min if function == "least" else max)(self._value, value)
        if self._seen is not None:
            self._seen.add(identity(value))
        return self._seen is not None

    def result(self) -> Any:
        function = self._aggregate.function
        if function == "count":
            return self._count
        if self._value is None or function in ("least", "greatest"):
            return self._value
        return fitted(self._value if function == "sum" else self._value / self._count)
