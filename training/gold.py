"""Holds translated queries to the rows that a data set gives for them."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from jev_graph import NodeCell, Table


def read_cases(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def _plain(cell: object) -> str:
    try:
        return f"{float(cell) + 0.0:.2f}"  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return str(cell.node_id if isinstance(cell, NodeCell) else cell).strip().casefold()


def _distinct(rows: Iterable[Sequence[object]]) -> set[tuple[str, ...]]:
    return {tuple(map(_plain, row)) for row in rows if any(cell is not None for cell in row)}


def agrees(table: Table, gold: Iterable[Sequence[object]]) -> bool:
    """The same distinct rows, in any order, with text in any case and numbers to two decimals."""
    return table.complete and _distinct(table.rows) == _distinct(gold)
