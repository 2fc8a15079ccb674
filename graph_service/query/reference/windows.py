"""The value of a window in each of the rows that it looks at."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import groupby
from typing import Any

from graph_service.query import tree
from graph_service.query.reference.expressions import Row
from graph_service.query.reference.groups import Accumulator
from graph_service.query.reference.matching import Reader
from graph_service.query.reference.ordering import Table, sort_rows
from graph_service.query.tree import Part, Window
from graph_service.query.values import identity

_EACH_ROW = tree.Constant(True, "boolean")
# In the table of a partition, a row has its number, the window's operand, and then the keys of its order.
_NUMBER, _VALUE, _KEYS = 0, 1, 2


def window_values(
    window: Window, rows: Sequence[Row], reader: Callable[[Sequence[Part]], Reader], spend: Callable[[int], None]
) -> list[Any]:
    partitions: dict[Hashable, Table] = {}
    inputs = reader([window.operand or _EACH_ROW, *(key.value for key in window.order)])(rows)
    for number, (cells, key) in enumerate(zip(inputs, reader(window.partition)(rows), strict=True)):
        partitions.setdefault(tuple(map(identity, key)), []).append([number, *cells])
    order = [tree.Order(at, key.descending, key.missing_first) for at, key in enumerate(window.order, _KEYS)]
    values: list[Any] = [None] * len(rows)
    for table in partitions.values():
        sort_rows(table, order)
        for row, value in zip(table, _along(window, table, spend), strict=True):
            values[row[_NUMBER]] = value
    return values


def _along(window: Window, table: Table, spend: Callable[[int], None]) -> Iterator[Any]:
    function, reach = window.function, window.rows
    if function == "row_number":
        yield from range(1, len(table) + 1)
    elif function == "previous" or function == "next":
        places = (at + (reach or 0) * (1 if function == "next" else -1) for at in range(len(table)))
        yield from (table[at][_VALUE] if 0 <= at < len(table) else None for at in places)
    elif function == "rank" or function == "dense_rank":
        before = 0
        for tied in _ties(table):
            yield from [before + 1] * len(tied)
            before += len(tied) if function == "rank" else 1
    elif reach is not None and reach < len(table):
        for at in range(len(table)):
            spend(reach)
            total = Accumulator(tree.Aggregate(function, scale=window.scale))
            for row in table[max(at - reach, 0) : at + 1]:
                total.add(row[_VALUE])
            yield total.result()
    else:
        total = Accumulator(tree.Aggregate(function, scale=window.scale))
        for tied in _ties(table) if reach is None else ([row] for row in table):
            for row in tied:
                total.add(row[_VALUE])
            yield from [total.result()] * len(tied)


def _ties(table: Table) -> Iterator[Table]:
    return (list(tied) for _, tied in groupby(table, lambda row: row[_KEYS:]))
