"""The JSON that NetworkX writes: node-link, adjacency, Cytoscape and tree."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from graph_service.ingest.formats.attributed.attributes import make_edge, make_node
from graph_service.ingest.formats.json_graphs.json_records import plain_edge
from graph_service.ingest.formats.json_graphs.json_text import Part, as_object
from graph_service.stores.records import BadRecordError, Record
from jev_graph import Edge, Node
from jev_graph._shared.client import value_text


def _flag(members: Mapping[str, Part], key: str, default: bool) -> bool:
    return bool(members[key].value()) if key in members else default


def _nodes(part: Part | None, ids: list[str]) -> Iterator[Node]:
    for number, (key, value) in enumerate(part.entries() if part else ()):
        node = {"id": value} if type(value) in (str, int) else as_object(value, "a record")
        ids.append(value_text(node.pop("id", key or number)))
        yield make_node(ids[-1], node)


def read_links(members: Mapping[str, Part], nodes: Part | None, links: Sequence[Part]) -> Iterator[Record]:
    ids: list[str] = []
    keyed = _flag(members, "multigraph", True)
    # Where nodes have no id, edges give their names or their positions.
    names: dict[str, str] = {}
    for node in _nodes(nodes, ids):
        if node.id == str(len(ids) - 1) and isinstance(name := node.properties.get("name"), str):
            names[name] = node.id
        yield node
    # Older files give an edge's ends as positions in the list of nodes.
    by_position = bool(ids) and not any(node_id.lstrip("-").isdigit() for node_id in ids)
    for part in links:
        for _, value in part.entries():
            link = as_object(value, "a record")
            for end in ("source", "target"):
                place = link.get(end)
                if by_position and type(place) is int and 0 <= place < len(ids):
                    link[end] = ids[place]
                elif isinstance(place, str) and place in names and not place.isdigit():
                    link[end] = names[place]
            yield plain_edge(link, keyed)


def read_adjacency(members: Mapping[str, Part]) -> Iterator[Record]:
    ids: list[str] = []
    keyed, directed = _flag(members, "multigraph", True), _flag(members, "directed", False)
    yield from _nodes(members["nodes"], ids)
    places = {} if directed else {node_id: place for place, node_id in enumerate(ids)}
    # An undirected edge is listed at both its ends, and is taken at the first.
    for place, (_, neighbours) in enumerate(members["adjacency"].entries()):
        if place >= len(ids) or not isinstance(neighbours, list):
            raise BadRecordError('"adjacency" must hold one list for each node')
        for value in neighbours:
            link = as_object(value, "a neighbour")
            if link.get("id") is None:
                raise BadRecordError('"id" is missing')
            far, key = value_text(link.pop("id")), value_text(link.pop("key", "")) if keyed else ""
            if places.get(far, place) >= place:
                yield make_edge("", ids[place], far, link, key)


def read_cytoscape(members: Mapping[str, Part]) -> Iterator[Record]:
    elements, keyed = members["elements"], _flag(members, "multigraph", False)
    for part in elements.members.values() if elements.opening == "{" else [elements]:
        for _, value in part.entries():
            yield from cytoscape_element(as_object(value, "an element"), keyed)


def cytoscape_element(element: dict[str, Any], keyed: bool = False) -> Iterator[Record]:
    data = as_object(element.get("data"), '"data"')
    if "source" in data and "target" in data:
        yield plain_edge(data, keyed)
        return
    if data.get("id") is None:
        raise BadRecordError('"id" is missing')
    node_id = value_text(data.pop("id"))
    # NetworkX repeats the node under these two.
    if value_text(data.get("value")) == node_id:
        data = {key: item for key, item in data.items() if key != "value" and (key, item) != ("name", node_id)}
    yield make_node(node_id, data)


def read_tree(root: dict[str, Any]) -> Iterator[Record]:
    waiting: list[tuple[str, Any]] = [("", root)]
    while waiting:
        parent, value = waiting.pop()
        node = as_object(value, "a child")
        children = node.pop("children", [])
        if node.get("id") is None or not isinstance(children, list):
            raise BadRecordError('each node of a tree needs an "id", and its "children" must be a list')
        node_id = value_text(node.pop("id"))
        yield make_node(node_id, node)
        if parent:
            yield Edge("", "has_child", parent, node_id)
        waiting += [(node_id, child) for child in reversed(children)]
