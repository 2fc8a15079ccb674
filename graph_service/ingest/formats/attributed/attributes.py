"""Nodes and edges from bags of attributes, as GraphML, GEXF, GML and NetworkX have them."""

import re

from graph_service.stores.records import DEFAULT_TYPE, derived_id
from jev_graph import Edge, Node, Value
from jev_graph._shared.client import value_text

TYPE_KEYS = (
    *("labelE", "relation", "relationship", "predicate", "type", "label"),
    *("relationType", "relation_type", "relationship_type", "rel_type", "edge_type", "interaction"),
)
_LABEL_KEYS = ("labels", "labelV", "node_type", "type", "kind")
_WORDS = re.compile(r"[^\W\d_][^\d]+")
GROUP_TYPE = "part_of"


def _take(attributes: dict[str, Value], keys: tuple[str, ...]) -> Value:
    # A data frame's missing value, NaN, does not equal itself.
    spelled = {key.lower(): key for key, value in attributes.items() if value not in ("", None) and value == value}
    if not spelled:
        return None
    return next((attributes.pop(spelled[key.lower()]) for key in keys if key.lower() in spelled), None)


def split_labels(found: Value) -> tuple[str, ...]:
    # Neo4j's exports write ":Person:Author".
    if isinstance(found, str) and found.startswith(":"):
        found = [*found.split(":")]
    labels = found if isinstance(found, list) else [found]
    return tuple(value_text(label) for label in labels if label not in ("", None))


def make_node(node_id: str, attributes: dict[str, Value]) -> Node:
    # Beside a name, "label" is a class. Alone, it is the name.
    found = _take(attributes, (*_LABEL_KEYS, "label") if "name" in attributes else _LABEL_KEYS)
    return Node(node_id, split_labels(found), properties=attributes)


def make_edge(
    edge_id: str, src: str, dst: str, attributes: dict[str, Value], key: str = "", key_may_be_type: bool = True
) -> Edge:
    """`key` tells a multigraph's parallel edges apart. One made of words is the type of an edge that has no other."""
    relation = _take(attributes, TYPE_KEYS)
    if relation is None and key_may_be_type and _WORDS.fullmatch(key):
        relation, key = key, ""
    edge = Edge(edge_id, DEFAULT_TYPE if relation is None else value_text(relation), src, dst, attributes)
    if key not in ("", "0") and not edge_id:
        edge.id = f"{derived_id(edge)}#{key}"
    return edge


class ParallelEdges:
    """Numbers the edges that follow one another between the same ends, where a format has no keys."""

    def __init__(self) -> None:
        self._ends, self._count = ("", ""), 0

    def key(self, src: str, dst: str) -> str:
        self._count = self._count + 1 if (src, dst) == self._ends else 0
        self._ends = src, dst
        return str(self._count)
