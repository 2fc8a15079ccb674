"""A result or a table as a small JSON object, for an agent to read."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from jev_graph._console import path_text
from jev_graph._exports.wording import caveats
from jev_graph._findings import Doubt, Findings
from jev_graph._table import Cell, NodeCell, Table

_ROW_BYTES, _DOUBT_BYTES, _STATEMENT_BYTES = 4_000, 2_000, 8_000
_CELL_CHARACTERS = 500
_MOST_PATHS, _MOST_NOTES = 3, 5


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def fitted(items: Sequence[Any], most_bytes: int) -> list[Any]:
    """The first that fit, and at least one."""
    for count, item in enumerate(items):
        most_bytes -= len(compact(item).encode()) + 1
        if most_bytes < 0:
            return list(items[: max(count, 1)])
    return list(items)


def short(cell: Cell) -> Any:
    """A node is its name. What is long ends in a note that it was cut."""
    value = (cell.name or cell.node_id) if isinstance(cell, NodeCell) else cell
    text = value if isinstance(value, str) else compact(value)
    return value if len(text) <= _CELL_CHARACTERS else f"{text[:_CELL_CHARACTERS]}… [cut from {len(text)} characters]"


def table_brief(table: Table) -> dict[str, Any]:
    rows = fitted([[*map(short, row)] for row in table.rows], _ROW_BYTES)
    reply: dict[str, Any] = {"columns": table.columns, "rows": rows}
    if len(rows) < len(table.rows) or not table.complete:
        total = f"{len(table.rows)}" if table.complete else f"more than {len(table.rows)}"
        reply["cut"] = f"These are {len(rows)} of {total} rows. Ask for a count, a ranking or fewer rows."
    return reply


def paths(result: Findings) -> Iterator[tuple[str, str]]:
    """Each answer's node, and its best path in words."""
    names = {node.id: node.name or node.id for node in result.nodes}
    for answer in result.answers:
        yield from ((answer.node_id, path_text(path, names)) for path in answer.paths[:1] if path.steps)


def statement_brief(statement: str | None) -> dict[str, Any]:
    """Whole or not at all, since a part of one might still run."""
    if statement and (size := len(statement.encode())) > _STATEMENT_BYTES:
        return {"statement": None, "statement_left_out": f"It has {size:,} bytes."}
    return {"statement": statement}


def _doubt_brief(doubt: Doubt) -> dict[str, Any]:
    options = fitted([{"id": option.id, "text": short(option.text)} for option in doubt.options], _DOUBT_BYTES)
    cut = {"options_left_out": len(doubt.options) - len(options)} if len(options) < len(doubt.options) else {}
    return {"text": short(doubt.text), "start": doubt.start, "end": doubt.end, "options": options, **cut}


def brief(result: Findings, explain: bool = False) -> dict[str, Any]:
    """The outcome and the reading come first. A reading that was too unsure to answer is only a `guess`."""
    reply: dict[str, Any] = {"outcome": result.outcome or "unsure"}
    if result.reading:
        reply["guess" if result.outcome == "unsure" else "reading"] = short(result.reading.text)
    reply["confidence"] = round(result.confidence, 2)
    if result.outcome == "answered":
        reply |= table_brief(result.table or Table(["answer"], [[answer.text] for answer in result.answers]))
        if proofs := [short(text) for _, text in paths(result)][:_MOST_PATHS]:
            reply["paths"] = proofs
    if result.doubts:
        reply["doubts"] = [*map(_doubt_brief, result.doubts)]
    if explain and result.outcome in ("answered", "none"):
        reply |= statement_brief(result.statement)
    if notes := [*caveats(result), *map(short, result.warnings)][:_MOST_NOTES]:
        reply["notes"] = notes
    return reply
