"""GraphML, with a key for each pair of a name and a type."""

import json
import re
from collections.abc import Iterator, Mapping
from html import escape

from jev_graph._findings import Findings, VisitedNode
from jev_graph._model import Edge, Value

_FORMAT_VERSION = 1
_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}
# Lists the attributes of a record that hold JSON text, since GraphML has no type for their values.
_JSON = "_json"
_PREFIX = "property."
_ILLEGAL = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
# A backslash that would read as an escape is escaped too, so that no two texts come out alike.
_ILLEGAL_OR_AMBIGUOUS = _ILLEGAL + r"|\\(?=u[0-9a-f]{4})"
# A parser would change the first three, and a terminal would obey the rest.
_REFERENCED = "[\t\n\r\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


def _xml(text: str, unwritable: str = _ILLEGAL_OR_AMBIGUOUS) -> str:
    text = re.sub(unwritable, lambda match: f"\\u{ord(match[0]):04x}", text)
    return re.sub(_REFERENCED, lambda match: f"&#{ord(match[0])};", escape(text))


def _with_properties(own: Mapping[str, Value], properties: Mapping[str, Value]) -> dict[str, Value]:
    """`own` attributes that are None are left out, but still keep their names to themselves."""
    taken = {*own, _JSON, ""}
    renamed = {_PREFIX + k if k in taken or k.startswith(_PREFIX) else k: v for k, v in properties.items()}
    return {name: value for name, value in own.items() if value is not None} | renamed


def _node_attributes(node: VisitedNode, rank: int | None) -> dict[str, Value]:
    # ":Person:Author" is how Neo4j writes labels, and so what other tools expect.
    joined = "".join(f":{label}" for label in node.labels)
    own: dict[str, Value] = {
        "name": node.name,
        "labels": list(node.labels) if joined.count(":") > len(node.labels) else joined or None,
        "aliases": list(node.aliases) or None,
        "_depth": node.depth,
        "_score": node.score,
        "_answer": rank,
    }
    return _with_properties(own, node.properties)


def _edge_attributes(edge: Edge) -> dict[str, Value]:
    # NetworkX puts an edge's own id under "id".
    return _with_properties({"type": edge.type, "id": None}, edge.properties)


class _Keys:
    def __init__(self) -> None:
        self._ids: dict[tuple[str, str, str], str] = {}

    def data(self, domain: str, attributes: dict[str, Value]) -> Iterator[str]:
        untyped: list[Value] = [name for name, value in attributes.items() if type(value) not in _TYPES]
        for name, value in (attributes | {_JSON: untyped} if untyped else attributes).items():
            key = self._ids.setdefault((domain, name, _TYPES.get(type(value), "string")), f"d{len(self._ids)}")
            text = _xml(value) if isinstance(value, str) else _xml(json.dumps(value, ensure_ascii=False), _ILLEGAL)
            yield f'{"  " * (2 if domain == "graph" else 3)}<data key="{key}">{text}</data>'

    def declarations(self) -> Iterator[str]:
        for (domain, name, kind), key in self._ids.items():
            yield f'  <key id="{key}" for="{domain}" attr.name="{_xml(name)}" attr.type="{kind}"/>'


def render(result: Findings) -> str:
    keys = _Keys()
    ranks = {answer.node_id: rank for rank, answer in reversed(list(enumerate(result.answers, 1)))}
    run: dict[str, Value] = {
        "version": _FORMAT_VERSION,
        "question": result.question,
        "stop_reason": result.stop_reason,
        "truncated": result.truncated,
        "degraded_decisions": result.stats.degraded_decisions,
        "outcome": result.outcome,
        "confidence": float(result.confidence),
    }
    if result.reading and result.table:
        run |= {"reading": result.reading.text, "table": result.table.to_dict()}
    body = list(keys.data("graph", run))
    for node in result.nodes:
        data = keys.data("node", _node_attributes(node, ranks.get(node.id)))
        body += [f'    <node id="{_xml(node.id)}">', *data, "    </node>"]
    for edge in result.edges:
        opening = f'    <edge id="{_xml(edge.id)}" source="{_xml(edge.src)}" target="{_xml(edge.dst)}">'
        body += [opening, *keys.data("edge", _edge_attributes(edge)), "    </edge>"]
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *keys.declarations(),
        '  <graph edgedefault="directed">',
        *body,
        "  </graph>",
        "</graphml>",
    ]
    return "\n".join(lines) + "\n"
