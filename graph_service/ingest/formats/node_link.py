"""NetworkX's node-link JSON."""

from collections.abc import Iterator
from typing import Any

from graph_service.ingest.formats.attributes import make_edge, make_node
from graph_service.ingest.formats.json_text import Document
from graph_service.stores.records import BadRecordError, Record
from jev_graph._shared.client import value_text


def recognises(content: dict[str, Any]) -> bool:
    edges = content.get("edges")
    first = edges[0] if isinstance(edges, list) and edges and isinstance(edges[0], dict) else {}
    return "links" in content or "multigraph" in content or ("source" in first and "src" not in first)


def read(document: Document) -> Iterator[Record]:
    ids = []
    for number, node in enumerate(document.records("nodes")):
        ids.append(value_text(node.pop("id", number)))
        yield make_node(ids[-1], node)
    # Older files give an edge's ends as positions in the list of nodes.
    by_position = bool(ids) and not any(node_id.lstrip("-").isdigit() for node_id in ids)

    def end(link: dict[str, Any], key: str) -> str:
        value = link.pop(key, None)
        if value is None:
            raise BadRecordError(f'"{key}" is missing')
        return ids[value] if by_position and type(value) is int and 0 <= value < len(ids) else value_text(value)

    for links in ("links", "edges"):
        for link in document.records(links):
            key = value_text(link.pop("key", "")) if document.content.get("multigraph", True) else ""
            yield make_edge(value_text(link.pop("id", None) or ""), end(link, "source"), end(link, "target"), link, key)
