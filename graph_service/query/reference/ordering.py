"""Puts rows in order, and cuts them at an offset and a limit."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from graph_service.query.tree import Order, Select

Table: TypeAlias = list[list[Any]]


def sort_rows(table: Table, order: Sequence[Order]) -> None:
    for key in reversed(order):
        present = (row for row in table if row[key.column] is not None)
        ordered = sorted(present, key=lambda row: row[key.column], reverse=key.descending)
        missing = [row for row in table if row[key.column] is None]
        table[:] = missing + ordered if key.missing_first else ordered + missing


def _tie(one: Sequence[Any], other: Sequence[Any], order: Sequence[Order]) -> bool:
    return bool(order) and all(one[key.column] == other[key.column] for key in order)


def with_ties(table: Table, order: Sequence[Order], limit: int) -> Table:
    """The first rows of an ordered table, and those that tie with the last of them."""
    end = limit
    while end < len(table) and _tie(table[end], table[limit - 1], order):
        end += 1
    return table[:end]


def kept_rows(table: Table, select: Select) -> Table:
    """The rows of an ordered table from its offset on, and those that tie with the first of them."""
    start = select.offset
    while 0 < start < len(table) and not select.cuts_ties and _tie(table[start - 1], table[start], select.order):
        start -= 1
    return table[start:]
