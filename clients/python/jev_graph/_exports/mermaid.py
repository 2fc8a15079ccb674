"""A Mermaid flowchart, within what Mermaid draws by default."""

from jev_graph._exports.wording import caveats, clipped, row_text, verdict
from jev_graph._findings import Findings, answers_say_all
from jev_graph._shared.mermaid import mermaid_text

# Mermaid refuses more than 500 edges or 50,000 characters, and a diagram cannot raise either limit.
_MOST_EDGES = 500
_MOST_CHARACTERS = 44_000
_LABEL_CHARACTERS, _SAID_CHARACTERS, _SHOWN_ROWS = 60, 600, 3
_HEADER = (
    "flowchart LR",
    "  classDef seed fill:#dbe7fe,stroke:#2f5fd0,color:#14213d",
    "  classDef answer fill:#d3f3e2,stroke:#0b7a4b,stroke-width:2px,color:#14213d",
    "  classDef caveat fill:#fff4d6,stroke:#b7791f,color:#14213d",
)


class _Diagram:
    def __init__(self, result: Findings) -> None:
        self.lines = list(_HEADER)
        self.ids: dict[str, str] = {}
        self._room = _MOST_CHARACTERS
        self._names = {node.id: node.name or node.id for node in result.nodes}
        self._classes = {seed.node_id: ":::seed" for seed in result.seeds}
        self._classes |= {answer.node_id: ":::answer" for answer in result.answers}

    def add(self, line: str) -> bool:
        # JavaScript counts UTF-16 units.
        self._room -= len(line.encode("utf-16-le")) // 2 + 1
        if self._room >= 0:
            self.lines.append(line)
        return self._room >= 0

    def node(self, node_id: str) -> bool:
        """Whether the node is drawn, now or already."""
        if node_id not in self.ids:
            key, label = f"n{len(self.ids)}", mermaid_text(clipped(self._names[node_id], _LABEL_CHARACTERS))
            if self.add(f"  {key}[{label}]{self._classes.get(node_id, '')}"):
                self.ids[node_id] = key
        return node_id in self.ids


def _first_rows(result: Findings) -> list[str]:
    if result.table is None or answers_say_all(result):
        return []
    rows = [row_text(row, _LABEL_CHARACTERS) for row in result.table.rows[:_SHOWN_ROWS]]
    more = [f"and {len(result.table.rows) - len(rows)} more"] if len(result.table.rows) > len(rows) else []
    return [f"Answer: {'; '.join(rows + more)}."]


def render(result: Findings) -> str:
    diagram = _Diagram(result)
    proofs = dict.fromkeys(edge_id for answer in result.answers for path in answer.paths for edge_id in path.edge_ids)
    by_id = {edge.id: edge for edge in result.edges}
    drawn = 0
    for edge in [by_id[edge_id] for edge_id in {**proofs, **by_id}][:_MOST_EDGES]:
        if diagram.node(edge.src) and diagram.node(edge.dst):
            arrow, label = "==>" if edge.id in proofs else "-->", mermaid_text(clipped(edge.type, _LABEL_CHARACTERS))
            drawn += diagram.add(f"  {diagram.ids[edge.src]} {arrow}|{label}| {diagram.ids[edge.dst]}")
    linked = {end for edge in result.edges for end in (edge.src, edge.dst)}
    for node in result.nodes:
        if node.id not in linked:
            diagram.node(node.id)
    if said := " ".join([*verdict(result), *_first_rows(result)]):
        diagram.lines.append(f"  reading[{mermaid_text(clipped(said, _SAID_CHARACTERS))}]:::caveat")
    notes = list(caveats(result))
    if (nodes := len(result.nodes) - len(diagram.ids)) + (edges := len(result.edges) - drawn):
        notes.append(f"Left out to fit Mermaid: {nodes} nodes and {edges} edges.")
    if notes:
        diagram.lines.append(f"  caveats[{mermaid_text(' '.join(notes))}]:::caveat")
    return "\n".join(diagram.lines) + "\n"
