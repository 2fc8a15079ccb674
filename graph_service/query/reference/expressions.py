"""The value of an expression or a condition in one row. None is a missing value, and an unknown truth."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from graph_service.query import dates, tree
from graph_service.query.functions import FUNCTIONS, fitted, like
from graph_service.query.tree import Part
from graph_service.query.values import read_list, seconds_of, typed

# Each variable's Node or Edge, or None. A source's row is a Node too.
# Under a number is what was worked out for the row beforehand.
Row: TypeAlias = dict[str | int, Any]
Function: TypeAlias = Callable[[Row], Any]
SubQuery: TypeAlias = tree.Exists | tree.ValueOf | tree.Within

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "contains": operator.contains,
    "starts_with": str.startswith,
    "ends_with": str.endswith,
    "+": lambda one, other: fitted(one + other),
    "-": lambda one, other: fitted(one - other),
    "*": lambda one, other: fitted(one * other),
    "/": lambda one, other: fitted(one / other) if other else None,
}


def _any(truths: Iterable[bool | None]) -> bool | None:
    result: bool | None = False
    for truth in truths:
        if truth:
            return True
        result = None if truth is None else result
    return result


def _not(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


class Functions:
    """Makes parts into functions of a row. A row must hold each of `sub_queries` under its `id` before they are called.

    `slots` says where a group's row holds its keys and aggregates.
    """

    def __init__(self, parts: Sequence[Part], slots: Mapping[Part, int] | None = None) -> None:
        self._slots = slots or {}
        self.sub_queries: list[SubQuery] = []
        self.functions = [self._of(part) for part in parts]

    def _of(self, part: Part) -> Function:
        if self._slots and part in self._slots:
            return operator.itemgetter(self._slots[part])
        match part:
            case tree.Constant(value):
                return lambda row: value
            case tree.Null():
                return lambda row: None
            case tree.Relation(variable):
                return lambda row: row[variable] and row[variable].type
            case tree.End(variable, side):
                return lambda row: row[variable] and getattr(row[variable], side)
            case tree.Element(variable):
                return lambda row: row[variable] and row[variable].id
            case tree.Name(variable):
                return lambda row: row[variable] and row[variable].name
            case tree.Property(variable, key):
                return lambda row: row[variable] and row[variable].properties.get(key)
            case tree.Typed(stored, kind, in_text, notation, zone=zone):
                return self._applied(lambda value: typed(value, kind, in_text, notation, zone), stored)
            case tree.Lowered(operand):
                return self._applied(str.lower, operand)
            case tree.DatePart(name, operand):
                return self._applied(partial(dates.date_part, name), operand)
            case tree.Period(unit, operand):
                return self._applied(partial(dates.period, unit), operand)
            case tree.Shift(operand, count, length):
                return self._applied(lambda date: dates.shifted(date, count, length), operand)
            case tree.Call():
                return self._call(part)
            case tree.Cases():
                return self._cases(part)
            case tree.Like(operand, pattern):
                return self._applied(like(pattern), operand)
            case tree.Seconds(operand):
                return self._applied(seconds_of, operand)
            case tree.Arithmetic(sign, left, right) | tree.Compare(sign, left, right):
                return self._applied_to_two(_OPERATORS[sign], left, right)
            case tree.OneOf(operand, values):
                return self._applied(frozenset(values).__contains__, operand)
            case tree.Not(condition):
                return self._applied(operator.not_, condition)
            case tree.AnyOf(conditions):
                tests = [*map(self._of, conditions)]
                return lambda row: _any(test(row) for test in tests)
            case tree.AllOf(conditions):
                tests = [*map(self._of, conditions)]
                return lambda row: _not(_any(_not(test(row)) for test in tests))
            case tree.Missing(operand):
                read = self._of(operand)
                return lambda row: read(row) is None
            case tree.Labelled(variable, labels):
                return lambda row: bool(row[variable]) and any(label in labels for label in row[variable].labels)
            case tree.AnyItem():
                return self._any_item(part)
            case tree.Within():
                return self._within(part)
            case tree.Exists() | tree.ValueOf():
                self.sub_queries.append(part)
                return operator.itemgetter(id(part))
        raise AssertionError(f"a checked query has no {type(part).__name__} here")

    def _applied(self, function: Callable[[Any], Any], operand: Part) -> Function:
        read = self._of(operand)
        return lambda row: None if (value := read(row)) is None else function(value)

    def _applied_to_two(self, function: Callable[[Any, Any], Any], left: Part, right: Part) -> Function:
        one, other = self._of(left), self._of(right)

        def applied(row: Any) -> Any:
            first = one(row)
            second = None if first is None else other(row)
            return None if second is None else function(first, second)

        return applied

    def _call(self, part: tree.Call) -> Function:
        reads = [*map(self._of, part.arguments)]
        if part.function == "coalesce":
            return lambda row: next((value for read in reads if (value := read(row)) is not None), None)
        function = FUNCTIONS[part.function]
        return lambda row: None if None in (values := [read(row) for read in reads]) else function(*values)

    def _cases(self, part: tree.Cases) -> Function:
        cases = [(self._of(case.when), self._of(case.then)) for case in part.cases]
        otherwise = self._of(part.otherwise or tree.Null("text"))
        return lambda row: next((value for test, value in cases if test(row)), otherwise)(row)

    def _within(self, part: tree.Within) -> Function:
        read = self._of(part.operand)
        self.sub_queries.append(part)

        def test(row: Row) -> bool | None:
            value, column = read(row), row[id(part)]
            if not column or (value is not None and value in column):
                return bool(column)
            return None if value is None or None in column else False

        return test

    def _any_item(self, part: tree.AnyItem) -> Function:
        read, inner = self._of(part.property), self._of(part.condition)
        variable, key = part.property.variable, part.property.key

        def test(row: Row) -> bool | None:
            if not isinstance(items := read_list(read(row)) if part.in_text else read(row), list):
                return inner(row)  # type: ignore[no-any-return]
            holder = row[variable]
            holders = (replace(holder, properties={**holder.properties, key: item}) for item in items)
            return _any(inner({**row, variable: each}) for each in holders)

        return test
