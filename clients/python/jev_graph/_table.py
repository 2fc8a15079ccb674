"""What a query gives."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self, TypeAlias

from jev_graph._model import Edge, Node, Value, value_text
from jev_graph._shared import wire
from jev_graph.v1 import graph_pb2, query_pb2

Cell: TypeAlias = "NodeCell | Value"


@dataclass(frozen=True, slots=True)
class NodeCell:
    """A node in a table."""

    node_id: str
    name: str


@dataclass(slots=True)
class Proof:
    """The nodes and edges behind a row. Not `complete` if more matches stand behind it."""

    nodes: list[Node]
    edges: list[Edge]
    complete: bool


@dataclass(slots=True)
class Table:
    """A missing cell is None. Not `complete` if `max_rows` left rows out. `proofs` are those of the first rows.

    `statement` is what the store ran, if that was asked for and can be shown. `query` is what SQL was made into.
    """

    columns: list[str]
    rows: list[list[Cell]]
    complete: bool = True
    warnings: list[str] = field(default_factory=list)
    proofs: list[Proof] = field(default_factory=list)
    statement: str | None = None
    query: query_pb2.Query | None = field(default=None, repr=False, compare=False)

    @classmethod
    def _from_pages(cls, pages: Sequence[graph_pb2.EvaluateResponse]) -> Self:
        rows = [row for page in pages for row in page.table.rows]
        return cls(
            columns=list(pages[0].table.columns),
            rows=[[_read_cell(cell) for cell in row.cells] for row in rows],
            complete=pages[-1].table.complete,
            warnings=list(dict.fromkeys(warning for page in pages for warning in page.warnings)),
            proofs=[_read_proof(row.proof) for row in rows if row.HasField("proof")],
            statement=pages[0].statement or None,
            query=pages[0].query if pages[0].HasField("query") else None,
        )

    def to_dict(self) -> dict[str, Any]:
        """`columns`, `complete` and `rows`, ready for JSON."""
        rows = [[asdict(cell) if isinstance(cell, NodeCell) else cell for cell in row] for row in self.rows]
        return {"columns": list(self.columns), "complete": self.complete, "rows": rows}


def cell_text(cell: Cell) -> str:
    """As a person would write it."""
    if isinstance(cell, NodeCell):
        return cell.name or cell.node_id
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    # The last two digits of a double are the noise of its arithmetic.
    return "" if cell is None else f"{cell:.15g}" if isinstance(cell, float) else value_text(cell)


def _read_cell(cell: query_pb2.Cell) -> Cell:
    return NodeCell(cell.node.node_id, cell.node.name) if cell.HasField("node") else wire.read_value(cell.value)


def _read_proof(proof: query_pb2.Proof) -> Proof:
    return Proof([*map(wire.read_node, proof.nodes)], [*map(wire.read_edge, proof.edges)], proof.complete)
