"""GEXF 1.1 to 1.3, as Gephi and NetworkX write it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from graph_service.ingest.formats.attributed.attributes import GROUP_TYPE, make_edge, make_node
from graph_service.ingest.formats.attributed.xml_text import children, elements, enclosing_node, tag
from graph_service.ingest.formats.source import Source
from graph_service.ingest.formats.values import DIRECTEDNESS, PARSERS, parse_value
from graph_service.stores.records import Record
from jev_graph import Edge, Node, Value
from jev_graph._shared.client import value_text

_TIMES = ("start", "end", "timestamp")
_LISTED = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]+))\s*(?:,|$)""")


@dataclass(frozen=True)
class _Attribute:
    title: str
    kind: str = "string"

    def value(self, text: str) -> Value:
        kind = self.kind.removeprefix("list")
        kind = kind if kind in PARSERS else "string"
        if not self.kind.startswith("list"):
            return parse_value(text, kind, self.title) if text or kind == "string" else None
        # Version 1.3 writes [a, b], and earlier ones a|b.
        is_bracketed = text.startswith("[") and text.endswith("]")
        items = ["".join(item) for item in _LISTED.findall(text[1:-1])] if is_bracketed else text.split("|")
        return [parse_value(item.strip(), kind, self.title) for item in items if item]


class _Attributes:
    """Those declared for nodes, or for edges."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._by_id: dict[str, _Attribute] = {}
        self._defaults: dict[str, Value] = {}

    def declare(self, element: Element) -> None:
        key = element.get("id", "")
        self._by_id[key] = attribute = _Attribute(element.get("title") or key, element.get("type", "string").lower())
        for default in children(element, "default"):
            self._defaults[attribute.title] = attribute.value(default.text or "")

    def of(self, element: Element) -> dict[str, Value]:
        found: dict[str, list[Value]] = {}
        own: dict[str, Value] = {key: element.get(key) for key in _TIMES if key in element.attrib}
        for child in element:
            if tag(child) == "attvalues":
                for item in child:
                    key = item.get("for") or item.get("id", "")
                    attribute = self._by_id.get(key) or _Attribute(key)
                    found.setdefault(attribute.title, []).append(attribute.value(item.get("value", "")))
                    if len(item.attrib) > 2:
                        self._source.note("values that change over time were read without their times", 1)
            elif tag(child) in ("spells", "slices"):
                own["spells"] = [dict(spell.attrib) for spell in child]
            elif tag(child) not in ("nodes", "edges", "parents"):
                self._source.note("colours, sizes and positions were left out")
        values = {title: items[0] if len(items) == 1 else items for title, items in found.items()}
        return self._defaults | own | {title: value for title, value in values.items() if value is not None}


def _node(element: Element, attributes: dict[str, Value]) -> Node:
    node = make_node(element.get("id", ""), attributes)
    if (label := element.get("label")) and label != node.id:
        node.properties.setdefault("label", label)
    return node


def _edge(element: Element, attributes: dict[str, Value]) -> Edge:
    # NetworkX writes an attribute called "type" where the format has the edge's direction.
    if (written := element.get("type", "directed")) not in DIRECTEDNESS:
        attributes.setdefault("type", written)
    for key, own in (("label", "label"), ("edge_type", "kind")):
        if text := element.get(own):
            attributes.setdefault(key, text)
    if weight := element.get("weight"):
        attributes.setdefault("weight", parse_value(weight, "int" if weight.isdecimal() else "double", "weight"))
    # Each file numbers its edges from 0, so a number only tells parallel ones apart.
    edge_id = element.get("id", "")
    key = value_text(attributes.pop("networkx_key", edge_id))
    ends = element.get("source", ""), element.get("target", "")
    return make_edge("" if edge_id.isdecimal() else edge_id, *ends, attributes, key, key_may_be_type=key != edge_id)


def read(source: Source) -> Iterator[Record]:
    source.format = "GEXF"
    of_nodes, of_edges = _Attributes(source), _Attributes(source)
    for name, element, around in elements(source, "gexf"):
        if name == "attribute":
            (of_edges if around[-1].get("class") == "edge" else of_nodes).declare(element)
        elif name == "edge":
            yield _edge(element, of_edges.of(element))
        elif name == "node":
            yield (node := _node(element, of_nodes.of(element)))
            listed = [parent.get("for") for parents in children(element, "parents") for parent in parents]
            for group in dict.fromkeys(filter(None, [enclosing_node(around), element.get("pid"), *listed])):
                source.note(f"nodes in a group, which got a {GROUP_TYPE} edge to it", 1)
                yield Edge("", GROUP_TYPE, node.id, group)
