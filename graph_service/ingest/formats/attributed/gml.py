"""GML. NetworkX's reader holds the whole graph and refuses what Gephi, igraph and yEd write, so this one streams."""

import html
import re
from collections.abc import Iterator
from contextlib import closing

from graph_service.ingest.formats.attributed.attributes import GROUP_TYPE, ParallelEdges, make_edge, make_node
from graph_service.ingest.formats.source import Source
from graph_service.ingest.spool import Spool
from graph_service.stores.records import MOST_RECORD_BYTES, BadRecordError, Record
from jev_graph import Edge, Value
from jev_graph._shared.client import value_text
from service_runtime.language.spelling import quote

_TOKEN = re.compile(r'"[^"]*"|[\[\]]|#.*|[^\s\[\]"]+|"')
_ENTITY = re.compile(r"&(?:#(\d{1,6})|#x[0-9a-fA-F]+|\w+);")
# NetworkX puts this before the only item of a list.
_LIST_START = "_networkx_list_start"
_DRAWINGS = ("graphics", "LabelGraphics", "edgeAnchor")

_Attributes = dict[str, Value]


def _tokens(source: Source) -> Iterator[str]:
    with source.text() as file:
        source.line = 0
        for line in file:
            source.line += 1
            # A text may span lines.
            while line.count('"') % 2 and not line.lstrip().startswith("#"):
                if not (more := file.readline()) or len(line) > MOST_RECORD_BYTES:
                    raise BadRecordError("not valid GML: a text has no closing quote")
                line, source.line = line + more, source.line + 1
            for match in _TOKEN.finditer(line):
                if (token := match[0])[0] != "#":
                    yield token


def _scalar(token: str) -> Value:
    if token[0] == '"':
        text = _ENTITY.sub(lambda match: chr(int(match[1])) if match[1] else html.unescape(match[0]), token[1:-1])
        return [] if text in ("[]", "()") else text
    try:
        return int(token) if token.lstrip("+-").isdecimal() else float(token)
    except ValueError:
        return token


def _pairs(tokens: Iterator[str], is_top: bool = False) -> Iterator[tuple[str, str]]:
    """Each key of a list with the first token of its value."""
    for key in tokens:
        if key == "]" and not is_top:
            return
        token = next(tokens, "]")
        if not (key[0].isalpha() or key[0] == "_") or token == "]":
            raise BadRecordError(f"not valid GML: expected a key and its value at {quote(key)}")
        yield key, token
    if not is_top:
        raise BadRecordError("not valid GML: the file ends before a closing ]")


def _value(token: str, tokens: Iterator[str]) -> Value:
    if token != "[":
        return _scalar(token)
    found: dict[str, list[Value]] = {}
    for key, first in _pairs(tokens):
        found.setdefault(key, []).append(_value(first, tokens))
    return {key: _gathered(items) for key, items in found.items()}


def _gathered(items: list[Value]) -> Value:
    """A key that repeats holds a list."""
    if len(items) == 1:
        return items[0]
    return items[1:] if items[0] == _LIST_START else items


def _entries(source: Source) -> Iterator[tuple[str, _Attributes]]:
    """The nodes and edges, without their drawings."""
    tokens = _tokens(source)
    for outer, opening in _pairs(tokens, is_top=True):
        if outer != "graph" or opening != "[":
            _value(opening, tokens)
            continue
        for key, token in _pairs(tokens):
            value = _value(token, tokens)
            if key in ("node", "edge") and isinstance(value, dict):
                for drawing in [name for name in _DRAWINGS if isinstance(value.get(name), dict)]:
                    if isinstance(drawn := value.pop(drawing), dict) and drawn.get("text"):
                        value.setdefault("label", drawn["text"])
                    source.note("of the drawings, only the labels were read")
                yield key, value
            elif key not in ("directed", "multigraph", "hierarchic") and value != "":
                source.note("the graph's own attributes were left out")


def _required(attributes: _Attributes, key: str) -> str:
    if key not in attributes:
        raise BadRecordError(f'"{key}" is missing')
    return value_text(attributes.pop(key))


def read(source: Source) -> Iterator[Record]:
    """Labels are the nodes' ids if each has its own, since GML's ids only number them."""
    source.format = "GML"
    labels: dict[str, str] = {}
    with closing(Spool[tuple[int, str, _Attributes]]()) as entries:
        for kind, attributes in _entries(source):
            if kind == "node":
                labels[value_text(attributes.get("id"))] = value_text(attributes.get("label", "")).strip()
            entries.add((source.line, kind, attributes))
        if not all(labels.values()) or len(set(labels.values())) < len(labels):
            labels = {}
        parallel = ParallelEdges()
        for source.line, kind, attributes in entries:
            if kind == "edge":
                src, dst = (labels.get(end := _required(attributes, key), end) for key in ("source", "target"))
                key = value_text(attributes.pop("key") if "key" in attributes else parallel.key(src, dst))
                yield make_edge("", src, dst, attributes, key)
                continue
            number, label = _required(attributes, "id"), attributes.pop("label", None)
            group = value_text(attributes.pop("gid", ""))
            attributes.pop("isGroup", None)
            node = make_node(labels.get(number, number), attributes)
            if label is not None and not labels:
                node.properties["label"] = label
            elif "name" in node.properties:
                node.aliases = (node.id,) if labels else ()
            yield node
            if group:
                source.note(f"nodes in a group, which got a {GROUP_TYPE} edge to it", 1)
                yield Edge("", GROUP_TYPE, node.id, labels.get(group, group))
