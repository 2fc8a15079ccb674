"""Finds out which graph format a JSON or JSON Lines file has, and where its nodes and edges are."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from graph_service.ingest.formats.json_graphs import apoc, mcp_memory, native, node_link
from graph_service.ingest.formats.json_graphs.json_records import Records, end_keys
from graph_service.ingest.formats.json_graphs.json_text import Part, lines, top
from graph_service.ingest.formats.linked_data import rdf
from graph_service.ingest.formats.source import Source
from graph_service.stores.records import MOST_RECORD_BYTES, BadRecordError, Record

_NODE_LISTS = ("nodes", "vertices", "entities")
_EDGE_LISTS = ("edges", "links", "rels", "relationships", "relations", "triples", "arcs")
_LINKED_DATA = {"@context", "@graph", "@id"}
_FLAGS = {"directed", "multigraph", *native.HEADER_KEYS}
# A result's export adds these to each node. They describe that run, not the graph.
_RESULT_KEYS = ("depth", "score")
_EXPECTED = 'expected an object with "nodes" and "edges", or a list of records'


def holds_points(source: Source) -> bool:
    """Whether these are a vector store's points, which have an id and a payload, and are no part of a graph."""
    try:
        with source.text() as file:
            first = json.loads(file.readline(MOST_RECORD_BYTES))
    except (OSError, EOFError, ValueError, RecursionError, zlib.error):
        return False  # reading it will say why
    ours = native.NODE_KEYS | native.EDGE_KEYS
    return isinstance(first, dict) and "payload" in first and first.keys() & ours == {"id"}


def read_lines(source: Source) -> Iterator[Record]:
    return _each(source, lines(source))


def _each(source: Source, values: Iterable[Any]) -> Iterator[Record]:
    records = Records(source)
    for value in values:
        yield from records.any(value)


def read(source: Source) -> Iterator[Record]:
    whole = top(source)
    if whole.opening == "{":
        return _read_object(whole)
    if not isinstance(first := whole.first(), dict | list):
        raise BadRecordError(_EXPECTED)
    values = (value for _, value in whole.entries())
    if isinstance(first, dict) and first.keys() & _LINKED_DATA:
        return rdf.read(source, "jsonld")
    if isinstance(first, dict) and "data" in first and "id" not in first:
        source.format = "Cytoscape JSON"
        return (record for value in values for record in node_link.cytoscape_element(value))
    return _each(source, values)


def _read_object(whole: Part) -> Iterator[Record]:
    source, members = whole.source, whole.members
    if members.keys() & _LINKED_DATA:
        return rdf.read(source, "jsonld")
    if whole.is_followed:
        return _each(source, whole.sequence())
    if members.keys() & {*_NODE_LISTS, *_EDGE_LISTS, "elements"}:
        return _read_document(source, members)
    if "graph" in members and members["graph"].opening == "{":
        _note_unread(source, members, [members["graph"]])
        return _read_document(source, members["graph"].members)
    if {"id", "children"} <= members.keys():
        source.format = "NetworkX tree JSON"
        return node_link.read_tree(whole.value())
    if source.path.stat().st_size <= MOST_RECORD_BYTES:
        # JSON Lines of one line.
        record = whole.value()
        if mcp_memory.is_record(record) or next(apoc.entities_in(record), None):
            return _each(source, [record])
    if _edge_lists(members, None):
        return _read_document(source, members)
    source.line = 0
    raise BadRecordError(_EXPECTED)


def _note_unread(source: Source, members: Mapping[str, Part], read: list[Part]) -> None:
    for key, part in members.items():
        if key not in _FLAGS and part not in read and part.first() is not None:
            source.left_out("as it lists no nodes and no edges,", key)


def _edge_lists(members: Mapping[str, Part], nodes: Part | None) -> list[Part]:
    """The usual ones, and any other whose first record has two ends."""
    usual = [members[key] for key in ("links", "edges") if key in members]
    others = [part for key, part in members.items() if part not in usual and part is not nodes and key not in _FLAGS]
    listed = [part for part in others if end_keys(part.first())]
    if any(part.first() is not None for part in usual):
        return usual + [part for part in listed if part.name in _EDGE_LISTS]
    # These are read whatever they hold, so that one that cannot be is refused.
    return usual + [part for part in others if part in listed or (part.name in _EDGE_LISTS and part.first())]


def _is_plain(edge: Any) -> bool:
    return not ("src" in edge or apoc.is_entity(edge) or mcp_memory.is_record(edge))


def _read_document(source: Source, members: Mapping[str, Part]) -> Iterator[Record]:
    nodes = next((members[key] for key in _NODE_LISTS if key in members), None)
    if nodes is None and "elements" in members:
        source.format = "Cytoscape JSON"
        _note_unread(source, members, [members["elements"]])
        return node_link.read_cytoscape(members)
    if "nodes" in members and "adjacency" in members:
        source.format = "NetworkX adjacency JSON"
        _note_unread(source, members, [members["nodes"], members["adjacency"]])
        return node_link.read_adjacency(members)
    is_result = "stop_reason" in members
    edges = _edge_lists(members, nodes)
    if not is_result:
        _note_unread(source, members, [*filter(None, [nodes]), *edges])
    first = next(filter(None, (part.first() for part in edges)), None)
    if _is_plain(first) if end_keys(first) else "links" in members or "multigraph" in members:
        source.format = "node-link JSON"
        return node_link.read_links(members, nodes, edges)
    return _read_lists(source, members, nodes, edges, is_result)


def _read_lists(
    source: Source, members: Mapping[str, Part], nodes: Part | None, edges: list[Part], is_result: bool
) -> Iterator[Record]:
    records = Records(source)
    yield native.header({key: members[key].value() for key in native.HEADER_KEYS & members.keys()})
    for key, value in nodes.entries() if nodes else ():
        if isinstance(value, dict):
            value = {"id": key} | value if key else value
            value = {name: item for name, item in value.items() if name not in _RESULT_KEYS} if is_result else value
        yield from records.node(value)
    for part in edges:
        for _, value in part.entries():
            yield from records.edge(value)
