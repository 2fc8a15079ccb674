"""The nodes and relationships that Neo4j's apoc.export.json writes."""

from collections.abc import Iterator
from typing import Any

from graph_service.ingest.formats.json_graphs import native
from graph_service.ingest.formats.source import Source
from jev_graph import Edge, Node

_NODE_KEYS = {"type", "id", "labels", "properties"}
_EDGE_KEYS = {"type", "id", "label", "start", "end", "properties"}


def is_entity(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    if kind == "node":
        return "id" in record and record.keys() <= _NODE_KEYS
    return kind == "relationship" and {"start", "end", "label"} <= record.keys()


def entities_in(value: Any) -> Iterator[dict[str, Any]]:
    """Those in a row of a query's result, which may hold them in lists, maps and paths."""
    if isinstance(value, dict) and is_entity(value):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from entities_in(item)


class Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._seen: set[str] = set()

    def entity(self, record: dict[str, Any]) -> Iterator[Node | Edge]:
        self._source.format = "APOC JSON"
        if record["type"] == "node":
            yield self._node(record)
            return
        # An export of relationships alone describes its nodes only here.
        ends = [end if isinstance(end, dict) else {"id": end} for end in (record["start"], record["end"])]
        src, dst = (native.text(end, "id") for end in ends)
        for node_id, end in zip((src, dst), ends, strict=True):
            if len(end) > 1 and node_id not in self._seen:
                yield self._node(end)
        relation, properties = native.text(record, "label"), native.properties(record, _EDGE_KEYS)
        yield Edge(native.text(record, "id", ""), relation, src, dst, properties)

    def row(self, record: dict[str, Any]) -> Iterator[Node | Edge]:
        for column, value in record.items():
            entities = [*entities_in(value)]
            if not entities and value is not None:
                self._source.left_out("as it holds no node and no relationship, the column", column)
            for entity in entities:
                yield from self.entity(entity)

    def _node(self, record: dict[str, Any]) -> Node:
        node_id = native.text(record, "id")
        self._seen.add(node_id)
        return Node(node_id, native.texts(record, "labels"), properties=native.properties(record, _NODE_KEYS))
