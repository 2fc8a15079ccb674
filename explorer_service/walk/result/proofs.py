"""Makes the result of a table: answers from its first rows, and a subgraph from their proofs."""

from collections import deque
from collections.abc import Collection, Mapping, Sequence

from explorer_service.walk.result.subgraph import Subgraph
from jev_graph import Answer, Cut, Edge, Node, Path, Step, VisitedNode
from jev_graph._shared import wire
from jev_graph._shared.client import value_text
from jev_graph.v1.query_pb2 import Cell, Query, Table

MOST_PROOFS = 100


def answer_column(query: Query) -> tuple[int, str] | None:
    """The first column that is a node or a property, with its key."""
    if query.yes_no:
        return None
    if kind := query.WhichOneof("combine"):
        return answer_column(getattr(query, kind).queries[0])
    plain = ((number, c.value) for number, c in enumerate(query.columns) if c.value.variable or c.value.property.key)
    return next(((number, value.property.key) for number, value in plain), None)


def _paths(seeds: Sequence[str], edges: Sequence[Edge]) -> dict[str, Path]:
    """The shortest to each node from the first seed that reaches it."""
    paths: dict[str, Path] = {}
    for seed in (seed for seed in seeds if seed not in paths):
        paths[seed], waiting = Path((seed,), (), ()), deque([seed])
        while waiting:
            path = paths[waiting.popleft()]
            for edge in edges:
                for step in (Step(edge.type, "out"), Step(edge.type, "in")):
                    near, far = edge.ends(step.direction)
                    if near == path.node_ids[-1] and far not in paths:
                        paths[far] = Path((*path.node_ids, far), (*path.edge_ids, edge.id), (*path.steps, step))
                        waiting.append(far)
    return paths


def _answer(
    cell: Cell, key: str, nodes: Mapping[str, Node], edges: Sequence[Edge], paths: Mapping[str, Path], score: float
) -> Answer | None:
    def to(node_id: str) -> tuple[Path]:
        return (paths.get(node_id) or Path((node_id,), (), ()),)

    if not key:
        return (
            Answer(cell.node.node_id, cell.node.name, score, to(cell.node.node_id))
            if cell.node.node_id in nodes
            else None
        )
    if (value := wire.read_value(cell.value)) is None:
        return None
    for node in (node for node in nodes.values() if node.properties.get(key) == value):
        return Answer(node.id, value_text(value), score, to(node.id), key, value)
    for edge in (edge for edge in edges if edge.properties.get(key) == value):
        end = max(edge.dst, edge.src, key=lambda node_id: len(to(node_id)[0].steps))
        return Answer(end, value_text(value), score, to(end), key, value, edge.id)
    return None


def from_proofs(query: Query, table: Table, seeds: Sequence[str], score: float, max_nodes: int) -> Subgraph:
    """Each answer's path comes first, and then the rest of each proof."""
    column, answers = answer_column(query), list[Answer]()
    kept: dict[str, None] = {}
    known: dict[str, Node] = {}
    depths: dict[str, int] = {}
    found: dict[str, Edge] = {}
    for row in (row for row in table.rows if row.HasField("proof")):
        nodes = {node.id: wire.read_node(node) for node in row.proof.nodes}
        edges = [edge for edge in map(wire.read_edge, row.proof.edges) if nodes.keys() >= {edge.src, edge.dst}]
        paths = _paths([seed for seed in seeds if seed in nodes], edges)
        known, found = known | nodes, found | {edge.id: edge for edge in edges}
        depths = {node_id: len(path.steps) for node_id, path in paths.items()} | depths
        answer = column and _answer(row.cells[column[0]], column[1], nodes, edges, paths, score)
        if answer and answer not in answers and _fits(answer.paths[0].node_ids, kept, max_nodes):
            answers.append(answer)
            kept |= dict.fromkeys(answer.paths[0].node_ids)
    ends = [(edge.src, edge.dst) for edge in found.values()]
    for group in (*ends, *((node_id,) for node_id in known)):
        kept |= dict.fromkeys(group if _fits(group, kept, max_nodes) else ())
    visited = [
        VisitedNode(node.id, node.labels, node.name, node.aliases, node.properties, depths.get(node.id, 0), score)
        for node in map(known.__getitem__, kept)
    ]
    cuts = []
    if column and len(kept) >= max_nodes and len(answers) < len(table.rows):
        cuts.append(Cut("max_nodes", f"{len(answers)} of {len(table.rows)} answers fit with their paths"))
    return Subgraph(answers, visited, [edge for edge in found.values() if {edge.src, edge.dst} <= kept.keys()], cuts)


def _fits(node_ids: Collection[str], kept: Collection[str], max_nodes: int) -> bool:
    return len({*node_ids, *kept}) <= max_nodes
