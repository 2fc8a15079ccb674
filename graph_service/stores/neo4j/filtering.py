"""A node filter as Cypher."""

from collections.abc import Sequence
from typing import Any

from graph_service.stores.filtering import Keywords, NodeFilter, expressed
from graph_service.stores.neo4j.encoding import id_of, identifier
from jev_graph import Step


def condition(allowed: NodeFilter, node: str) -> tuple[str, dict[str, Any]]:
    """What holds for the variable `node` if it passes the filter, and the parameters that this takes."""
    logic = _Cypher(node)
    return expressed(allowed, logic), {"filter": logic.values}


class _Cypher(Keywords):
    def __init__(self, node: str) -> None:
        self._node = node
        self.values: list[object] = []

    def _bound(self, value: object) -> str:
        self.values.append(value)
        return f"$filter[{len(self.values) - 1}]"

    def labelled(self, labels: Sequence[str]) -> str:
        return f"any(label IN labels({self._node}) WHERE label IN {self._bound(labels)})"

    def linked(self, steps: Sequence[Step], node_id: str, others: str = "") -> str:
        # One clause a step, since one pattern may not use an edge twice.
        clauses, here = [], self._node
        for number, (relation, direction) in enumerate(steps):
            arrow = f"-[:{identifier(relation)}]->" if direction == "out" else f"<-[:{identifier(relation)}]-"
            clauses.append(f"MATCH ({here}){arrow}(s{number})")
            here = f"s{number}"
        arrives = f"{id_of(here)} {'<>' if others else '='} {self._bound(node_id)}"
        if others:
            arrives += f" AND {here}:{identifier(others)}"
        return f"EXISTS {{ {' '.join(clauses)} WHERE {arrives} }}" if steps else arrives
