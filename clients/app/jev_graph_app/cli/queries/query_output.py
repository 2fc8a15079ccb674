"""Prints a query's table as text, JSON or CSV."""

import csv
import io
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from rich.cells import cell_len

from jev_graph import NodeCell, Proof, Step, Table
from jev_graph._shared.client import Cell, cell_text, value_text
from jev_graph._shared.terminal import counted, escaped, shown
from jev_graph_app.cli.output import note, print_json

# A longer cell is printed whole, but does not widen its column.
_WIDEST_COLUMN = 60
# What starts a formula, also in full width, and after characters that a spreadsheet may trim.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\ufeff]*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def _is_number(cell: Cell) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def _text(cell: Cell) -> str:
    if isinstance(cell, NodeCell):
        return cell.name or cell.node_id
    return "" if cell is None else value_text(cell)


def _size(table: Table) -> str:
    rows = counted(len(table.rows), "row")
    return f"{rows}." if table.complete else f"The table was cut at {rows}: raise --max-rows for more."


def _warn(table: Table) -> None:
    for warning in table.warnings:
        note(f"Warning: {warning}")


def print_as_json(table: Table, wording: str, explain: bool) -> None:
    extras = {"warnings": table.warnings, "proofs": [asdict(proof) for proof in table.proofs]}
    present = {name: items for name, items in extras.items() if items}
    statement = {"statement": table.statement} if explain else {}
    print_json({"table": table.to_dict(), "reading": {"text": wording}, **statement, **present})


def statement_lines(statement: str | None) -> Iterator[str]:
    return map(escaped, (statement or "There is no one statement that can be shown for this table.").split("\n"))


def print_statement(table: Table, to_stderr: bool) -> None:
    print("", *statement_lines(table.statement), sep="\n", file=sys.stderr if to_stderr else sys.stdout)


def _inert(cell: Cell) -> object:
    if _is_number(cell):
        return cell
    text = _text(cell)
    if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        text = f"'{text}"
    return escaped(text) if sys.stdout.isatty() else text


def print_as_csv(table: Table) -> None:
    lines = io.StringIO()
    # All text is quoted, since a spreadsheet may also split a bare cell at a semicolon or a tab.
    writer = csv.writer(lines, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_inert, table.columns))
    writer.writerows(map(_inert, row) for row in table.rows)
    sys.stdout.buffer.write(lines.getvalue().encode())
    sys.stdout.buffer.flush()
    _warn(table)
    if not table.complete:
        note(_size(table))


def _aligned(heading: str, cells: Sequence[Cell]) -> list[str]:
    """A column with its heading, numbers to the right. Rich's own table takes minutes over the most rows."""
    texts = [escaped(heading), *(escaped(cell_text(cell)) for cell in cells)]
    width = min(max(map(cell_len, texts)), _WIDEST_COLUMN)
    texts.insert(1, "-" * width)
    numeric = any(map(_is_number, cells)) and all(cell is None or _is_number(cell) for cell in cells)
    gaps = [" " * (width - cell_len(text)) for text in texts]
    return [gap + text if numeric else text + gap for text, gap in zip(texts, gaps, strict=True)]


def table_lines(headings: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Iterator[str]:
    columns = [_aligned(heading, [row[number] for row in rows]) for number, heading in enumerate(headings)]
    return ("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def _proof_lines(proof: Proof) -> Iterator[str]:
    names = {node.id: node.name or node.id for node in proof.nodes}
    for edge in proof.edges:
        src, dst = (shown(names.get(end, end)) for end in (edge.src, edge.dst))
        yield f"{src} {Step(shown(edge.type), 'out')} {dst}"
    linked = {end for edge in proof.edges for end in (edge.src, edge.dst)}
    yield from (shown(name) for node_id, name in names.items() if node_id not in linked)
    if not proof.complete:
        yield "and more"
    elif not names:
        yield "nothing matches"


def print_as_text(table: Table, wording: str) -> None:
    print(escaped(wording[:1].upper() + wording[1:]), end="\n\n")
    print(*table_lines(table.columns, table.rows), sep="\n")
    print(f"\n{_size(table)}")
    for number, proof in enumerate(table.proofs, 1):
        print(f"\nProof of row {number}:", *_proof_lines(proof), sep="\n  ")
    _warn(table)
