"""Checks the values that are made of several rows: aggregates and windows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from graph_service.query import tree
from graph_service.query.checking import meanings, names
from graph_service.query.checking.matches import Sight
from graph_service.query.checking.operands import Operand, Reader, invalid, mismatch
from graph_service.query.tree import Aggregate, Condition, Element, Expression
from jev_graph.v1 import query_pb2 as pb
from service_runtime.language.spelling import quote

AGGREGATES = "count", "sum", "mean", "least", "greatest", "median", "percentile", "deviation"
_RANKS, _NEIGHBOURS = ("rank", "dense_rank", "row_number"), ("previous", "next")
# More rows than any table has, and a number that every database takes.
_ALL_ROWS = 2**31 - 1


@dataclass(frozen=True)
class Place:
    """Where an expression stands. `aggregated` are the variables that an aggregate may range over, if one may stand."""

    sight: Sight
    aggregated: set[str] | None = None
    columns: Mapping[str, Operand] = field(default_factory=dict)


class Terms(Protocol):
    reader: Reader

    def operand(self, message: pb.Expression, place: Place) -> Operand: ...

    def condition(self, message: pb.Condition, place: Place) -> Condition: ...

    def order_key(self, operand: Operand) -> Expression: ...


def aggregate(function: str, message: pb.Aggregate, place: Place, terms: Terms) -> Operand:
    if place.aggregated is None:
        places = "`columns`, `having`, `qualify` and `order_by`"
        raise invalid(f"`{function}` can stand only in {places}, and in no other aggregate")
    if not message.HasField("of") and (function != "count" or message.distinct):
        raise invalid(f"`{function}` needs `of`")
    if not 0 <= message.fraction <= (function == "percentile"):
        raise invalid("only a percentile has a `fraction`, which is from 0 to 1")
    inside = Place(place.sight)
    tests = [terms.condition(message.where, inside)] if message.HasField("where") else []
    operand = terms.operand(message.of, inside) if message.HasField("of") else None
    taken = operand and _taken(function, operand, terms.reader)
    value, distinct, once = taken.expression if taken else None, message.distinct, None
    if message.once_per:
        declared = names.find(message.once_per, place.sight)
        if declared.variable not in place.aggregated:
            raise invalid(f"`once_per` names {quote(message.once_per)}, which its own query does not match")
        once = Element(declared.variable)
        if value is None or (function == "count" and value == once):
            value, distinct = once, True
        elif declared.optional and not (isinstance(value, tree.Typed) and value.property.variable == once.variable):
            tests.append(tree.Not(tree.Missing(once)))
    kind: Any = "percentile" if function == "median" else function
    once = None if distinct or function in ("least", "greatest") else once
    fraction = 0.5 if function == "median" else message.fraction
    scale = meanings.scale_of(value, terms.reader.scales) if function == "sum" else 0
    made = Aggregate(kind, value, distinct, tree.all_of(tests) if tests else None, once, fraction, scale)
    if (used := tree.free_variables(made)) and not used & place.aggregated:
        raise invalid(f"`{function}` must be of a variable that its own query matches")
    if not (operand and taken):
        return Operand(made, "number", "count")
    words = f"{function}({'distinct ' * message.distinct}{operand.words})"
    return Operand(_given(function, made, taken), taken.sort, words, period=taken.period, order=taken.order)


def _taken(function: str, operand: Operand, reader: Reader) -> Operand:
    """What the function takes of the operand, with the sort of what it gives."""
    if function == "count":
        return Operand(reader.key(operand), "number", operand.words)
    if function not in ("least", "greatest", *_NEIGHBOURS):
        return Operand(reader.single(operand, "number"), "number", operand.words)
    if function not in _NEIGHBOURS and (operand.sort in ("node", "edge") or operand.period == "weekday"):
        raise mismatch(f"{operand.period or operand.sort}s have no {function}: use `order_by` and `limit`")
    value = reader.single(operand) if function in _NEIGHBOURS else reader.ordered(operand)
    return Operand(
        value, operand.sort, operand.words, period=operand.period, labels=operand.labels, order=operand.order
    )


def _given(function: str, made: Expression, taken: Operand) -> Expression:
    """An enum's least value is the one at the least place."""
    return meanings.at_place(made, taken.order) if taken.order and function not in _NEIGHBOURS else made


def window(message: pb.Window, place: Place, terms: Terms) -> Operand:
    if place.aggregated is None:
        raise invalid("a window can stand only in `columns`, `qualify` and `order_by`, and in no aggregate")
    if not message.function or message.function not in pb.WindowFunction.values():
        raise invalid("a window has no function, or one that this server does not know")
    function: Any = pb.WindowFunction.Name(message.function).removeprefix("WINDOW_FUNCTION_").lower()
    if function != "count" and message.HasField("of") == (function in _RANKS):
        raise invalid(f"a window's `{function}` {'has no' if function in _RANKS else 'needs'} `of`")
    if not message.order_by and (function in (*_RANKS[:2], *_NEIGHBOURS) or message.HasField("preceding")):
        raise invalid(f"this window's `{function}` needs `order_by`")
    operand = terms.operand(message.of, place) if message.HasField("of") else None
    taken = operand and _taken(function, operand, terms.reader)
    partition = tuple(terms.reader.key(terms.operand(each, place)) for each in message.partition_by)
    order = tuple(
        tree.Key(terms.order_key(terms.operand(key.value, place)), key.descending, key.missing_first)
        for key in message.order_by
    )
    value = taken.expression if taken else None
    scale = meanings.scale_of(value, terms.reader.scales) if function == "sum" else 0
    made = tree.Window(function, value, partition, order, _rows(function, message), scale)
    if tree.windows(made.children):
        raise invalid("a window cannot be of another: make the first a column of a source")
    if not taken:
        return Operand(made, "number", function)
    return replace(taken, expression=_given(function, made, taken), words=f"{function}({taken.words})")


def _rows(function: str, message: pb.Window) -> int | None:
    allowed = "distance" if function in _NEIGHBOURS else "" if function in _RANKS else "preceding"
    for given, _ in message.ListFields():
        if given.name in ("distance", "preceding") and given.name != allowed:
            raise invalid(f"a window's `{function}` has no `{given.name}`")
    if function in _NEIGHBOURS:
        return min(message.distance, _ALL_ROWS) if message.HasField("distance") else 1
    return min(message.preceding, _ALL_ROWS) if message.HasField("preceding") else None
