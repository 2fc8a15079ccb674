"""GraphML, also as APOC and yEd write it. An undirected edge is stored once, and walks follow edges both ways."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from graph_service.ingest.formats.attributed.attributes import GROUP_TYPE, make_edge, make_node, split_labels
from graph_service.ingest.formats.attributed.xml_text import children, elements, enclosing_node, tag
from graph_service.ingest.formats.source import Source
from graph_service.ingest.formats.values import PARSERS, parse_value
from graph_service.stores.records import BadRecordError, Record
from jev_graph import Edge, Node, Value

_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation"


@dataclass(frozen=True)
class _Key:
    name: str
    kind: str = "string"
    is_list: bool = False

    def value(self, text: str) -> Value:
        if self.is_list and text.startswith("["):
            try:
                return list(json.loads(text))
            except ValueError:
                return text
        return parse_value(text, self.kind, self.name)


def _drawn_label(drawing: Element) -> str:
    """What a shape says in yEd. A group has a shape for when it is open and one for when it is closed."""
    for realizers in (part for part in drawing.iter() if tag(part) == "Realizers" and len(part)):
        active = realizers.get("active", "0")
        drawing = realizers[int(active) if active.isdecimal() and int(active) < len(realizers) else 0]
    labels = (part for part in drawing.iter() if tag(part) in ("NodeLabel", "EdgeLabel", "Label", "Label.Text"))
    return " ".join(word for label in labels for word in (label.get("Text") or label.text or "").split())


class _Keys:
    def __init__(self, source: Source) -> None:
        self._source = source
        # APOC gives one id to a key of nodes and to a key of edges.
        self._keys: dict[str, dict[str, _Key]] = {"node": {}, "edge": {}, "": {}}
        self._defaults: dict[str, dict[_Key, str]] = {"node": {}, "edge": {}}

    def declare(self, element: Element) -> None:
        key_id, kind = element.get("id", ""), element.get("attr.type", "string").lower()
        is_list = bool(element.get("attr.list"))
        key = _Key(element.get("attr.name", key_id), kind if kind in PARSERS and not is_list else "string", is_list)
        self._keys[""][key_id] = key
        for domain in self._defaults:
            if element.get("for", "all") in (domain, "all"):
                self._keys[domain][key_id] = key
                for default in children(element, "default"):
                    self._defaults[domain][key] = default.text or ""

    def attributes(self, element: Element, domain: str) -> tuple[dict[str, Value], str]:
        """Those of a node or an edge, and its drawn label."""
        texts, drawn = dict(self._defaults[domain]), ""
        for data in children(element, "data"):
            key_id = data.get("key", "")
            if len(data):
                drawn = _drawn_label(data) or drawn
                self._source.note("of the drawings, only the labels were read")
            else:
                texts[self._keys[domain].get(key_id) or self._keys[""].get(key_id) or _Key(key_id)] = data.text or ""
        return {key.name: key.value(text) for key, text in texts.items() if text or key.kind == "string"}, drawn


def _without(attributes: dict[str, Value], keys: tuple[str, ...], repeated: str) -> dict[str, Value]:
    return {key: value for key, value in attributes.items() if key not in keys or value != repeated}


def _node(element: Element, keys: _Keys) -> Node:
    node_id, (attributes, drawn) = element.get("id", ""), keys.attributes(element, "node")
    # APOC says here what a node is, so that a "type" is only a property.
    if labels := element.get("labels"):
        return Node(node_id, split_labels(labels), properties=_without(attributes, ("labels", "TYPE"), labels))
    node = make_node(node_id, attributes)
    if drawn and not node.properties.get("label"):
        node.properties["label"] = drawn
    return node


def read(source: Source) -> Iterator[Record]:
    source.format = "GraphML"
    keys = _Keys(source)
    edge_ids: set[str] = set()
    for name, element, around in elements(source, "graphml"):
        if name == "key":
            keys.declare(element)
        elif name == "node":
            yield (node := _node(element, keys))
            if group := enclosing_node(around):
                source.note(f"nodes in a group, which got a {GROUP_TYPE} edge to it", 1)
                yield Edge("", GROUP_TYPE, node.id, group)
        elif name == "edge":
            key, ends = element.get("id", ""), (element.get("source", ""), element.get("target", ""))
            # NetworkX writes a multigraph's keys as ids, so an id may come again.
            edge_id, (attributes, drawn) = "" if key in edge_ids else key, keys.attributes(element, "edge")
            edge_ids.add(key)
            if relation := element.get("label"):
                yield Edge(edge_id, relation, *ends, _without(attributes, ("label", "TYPE"), relation))
            else:
                attributes |= {"label": drawn} if drawn and not attributes.get("label") else {}
                is_networkx = _SCHEMA in around[0].attrib and "id" not in around[-1].attrib
                yield make_edge(edge_id, *ends, attributes, key, key_may_be_type=is_networkx)
        elif name == "hyperedge":
            raise BadRecordError("hyperedges are not supported")
        elif name == "data" and tag(around[-1]) == "graph" and (element.text or "").strip():
            source.note("the graph's own attributes were left out")
