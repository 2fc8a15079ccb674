"""Nodes and edges from bags of attributes, as GraphML and NetworkX have them."""

from graph_service.stores.records import DEFAULT_TYPE, derived_id
from jev_graph import Edge, Node, Value
from jev_graph._shared.client import value_text

_TYPE_KEYS = ("labelE", "relation", "relationship", "predicate", "type", "label")
_LABEL_KEYS = ("labels", "labelV", "node_type", "type", "kind")


def _take(attributes: dict[str, Value], keys: tuple[str, ...]) -> Value:
    spelled = {key.lower(): key for key in attributes if attributes[key] not in ("", None)}
    return next((attributes.pop(spelled[key.lower()]) for key in keys if key.lower() in spelled), None)


def make_node(node_id: str, attributes: dict[str, Value]) -> Node:
    # Beside a name, "label" is a class. Alone, it is the name.
    found = _take(attributes, (*_LABEL_KEYS, "label") if "name" in attributes else _LABEL_KEYS)
    # Neo4j's exports write ":Person:Author".
    labels = (
        found.split(":")
        if isinstance(found, str) and found[0] == ":"
        else found
        if isinstance(found, list)
        else [found]
    )
    return Node(node_id, tuple(value_text(label) for label in labels if label not in ("", None)), properties=attributes)


def make_edge(edge_id: str, src: str, dst: str, attributes: dict[str, Value], key: str = "") -> Edge:
    """`key` tells a multigraph's parallel edges apart."""
    relation = _take(attributes, _TYPE_KEYS)
    edge = Edge(edge_id, DEFAULT_TYPE if relation is None else value_text(relation), src, dst, attributes)
    if key not in ("", "0") and not edge_id:
        edge.id = f"{derived_id(edge)}#{key}"
    return edge
