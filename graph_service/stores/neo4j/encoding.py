"""Reads records back from Neo4j. `jev_graph._shared.neo4j` says how they sit there."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from graph_service.stores.records import as_value
from jev_graph import Edge, Node, Value
from jev_graph._shared.neo4j import EXTRA, KEY_LABEL, describes_itself, encode, identifier

__all__ = ["ELEMENT_ID", "EXTRA", "KEY_LABEL", "decode_edge", "decode_node", "encode", "id_of", "identifier"]

ELEMENT_ID = re.compile(r"\d+:[0-9a-f-]{36}:\d+")


def id_of(element: str, node: str = "") -> str:
    """The Cypher for a variable's id, given the parameter $keyed. An edge comes with the node that it leaves."""
    keyed = f"$keyed AND '{KEY_LABEL}' IN labels({node or element}) AND {element}.id IS :: STRING NOT NULL"
    return f"CASE WHEN {keyed} THEN {element}.id ELSE elementId({element}) END"


def _decode(record_id: str, stored: Mapping[str, Any]) -> tuple[dict[str, Value], dict[str, Any]]:
    extra = json.loads(stored.get(EXTRA, "{}"))
    hidden = {EXTRA, *extra.get("copies", ()), *(["id"] if stored.get("id") == record_id else [])}
    values = {key: as_value(value) for key, value in stored.items() if key not in hidden}
    return dict(sorted({**values, **extra.get("properties", {})}.items())), extra


def decode_node(node_id: str, labels: Sequence[str], stored: Mapping[str, Any]) -> Node:
    values, extra = _decode(node_id, stored)
    hidden = KEY_LABEL if stored.get("id") == node_id and not extra.get("labelled") else None
    shown = tuple(sorted(label for label in labels if label != hidden))
    return Node(node_id, shown, extra.get("name", ""), tuple(extra.get("aliases", ())), values)


def decode_edge(edge_id: str, relation: str, src: str, dst: str, stored: Mapping[str, Any]) -> Edge:
    edge = Edge(edge_id, relation, src, dst, _decode(edge_id, stored)[0])
    if describes_itself(edge) and stored.get("id") == edge_id:
        edge.properties = dict(sorted({"id": edge_id, **edge.properties}.items()))
    return edge
