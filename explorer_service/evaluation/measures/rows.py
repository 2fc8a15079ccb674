"""Compares a table with the rows that an example gives."""

import re
from collections.abc import Sequence
from itertools import product

from jev_graph._shared.wire import read_value
from jev_graph.v1.query_pb2 import Cell, Table

# A table may show so many more columns than were asked for, such as the figure that it is ranked by.
_MOST_EXTRA = 2
_MIDNIGHT = re.compile(r"(?<=-\d\d)[t ]00:00:00$|(?<=-\d\d)t(?=\d\d:)")


def _plain(value: object) -> str:
    try:
        return f"{round(float(value), 6) + 0.0:.2f}"  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return _MIDNIGHT.sub(" ", str(value).casefold()).strip()


def _spellings(cell: Cell) -> tuple[str, ...]:
    if cell.HasField("node"):
        return _plain(cell.node.node_id), _plain(cell.node.node_id.partition(":")[2]), _plain(cell.node.name)
    return (_plain(read_value(cell.value)),) * 3


def filled_rows(table: Table) -> list[Sequence[Cell]]:
    """Without the rows whose cells are all missing."""
    return [
        row.cells for row in table.rows if any(c.HasField("node") or read_value(c.value) is not None for c in row.cells)
    ]


def same_rows(table: Table, gold: Sequence[Sequence[object]]) -> bool:
    """The same distinct rows, in any order of rows and columns.

    A node is its id, its key or its name. Text is compared in any case, and numbers to two decimals.
    """
    rows = filled_rows(table)
    if not rows or not gold or not 0 <= len(rows[0]) - len(gold[0]) <= _MOST_EXTRA:
        return not rows and not gold
    if len(rows[0]) > len(gold[0]) and len({tuple(map(_spellings, row)) for row in rows}) > len(gold):
        return False
    wanted = {tuple(map(_plain, row)) for row in gold}
    columns = [
        (place, spelt)
        for place, cells in enumerate(zip(*rows, strict=True))
        for spelt in set(zip(*map(_spellings, cells), strict=True))
    ]
    fitting = [[each for each in columns if {*each[1]} == {*values}] for values in zip(*wanted, strict=True)]
    return any(
        len(dict(chosen)) == len(chosen) and set(zip(*(cells for _, cells in chosen), strict=True)) == wanted
        for chosen in product(*fitting)
    )
