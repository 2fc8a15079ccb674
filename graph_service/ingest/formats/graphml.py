"""GraphML. An undirected edge is stored once, as written, and walks follow edges both ways."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from graph_service.ingest.formats.attributes import make_edge, make_node
from graph_service.ingest.formats.columns import PARSERS, parse_value
from graph_service.ingest.formats.source import Source
from graph_service.stores.records import BadRecordError, Record
from jev_graph import Value
from service_runtime.spelling import quote


@dataclass(frozen=True)
class _Key:
    name: str
    kind: str
    domain: str
    default: str | None


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _elements(source: Source) -> Iterator[Element]:
    """Each element once it ends. Nodes and edges are dropped from the tree afterwards, so memory stays flat."""
    parser: XMLPullParser[Element] = XMLPullParser(["start", "end"])
    opened: list[Element] = []
    source.line = 1
    with source.binary() as file:
        for line in iter(partial(file.readline, 1 << 16), b""):
            parser.feed(line)
            for event, element in parser.read_events():  # type: ignore[misc]
                assert isinstance(element, Element)
                if event == "start":
                    if not opened and _tag(element) != "graphml":
                        raise BadRecordError(f"expected a <graphml> document, not {quote(_tag(element))}")
                    opened.append(element)
                    continue
                yield opened.pop()
                if _tag(element) in ("node", "edge"):
                    opened[-1].remove(element)
            source.line += line.endswith(b"\n")
    parser.close()


def _attributes(element: Element, keys: dict[str, _Key]) -> dict[str, Value]:
    texts = {
        key: key.default for key in keys.values() if key.default is not None and key.domain in (_tag(element), "all")
    }
    drawn: dict[str, Value] = {}
    for data in (child for child in element if _tag(child) == "data"):
        name = data.get("key", "")
        if len(data):
            # yEd keeps what a shape says inside its drawing.
            labels = (part.text.strip() for part in data.iter() if _tag(part).endswith("Label") and part.text)
            drawn |= {"label": label} if (label := " ".join(filter(None, labels))) else {}
        else:
            texts[keys.get(name) or _Key(name, "string", "all", None)] = data.text or ""
    return drawn | {
        key.name: parse_value(text, key.kind, key.name) for key, text in texts.items() if text or key.kind == "string"
    }


def read(source: Source) -> Iterator[Record]:
    keys: dict[str, _Key] = {}
    edge_ids: set[str] = set()
    try:
        for element in _elements(source):
            name = element.get("id", "")
            match _tag(element):
                case "key":
                    kind = element.get("attr.type", "string").lower()
                    default = next((child.text or "" for child in element if _tag(child) == "default"), None)
                    kind = kind if kind in PARSERS and not element.get("attr.list") else "string"
                    keys[name] = _Key(element.get("attr.name", name), kind, element.get("for", "all"), default)
                case "node":
                    yield make_node(name, _attributes(element, keys))
                case "edge":
                    # NetworkX numbers each pair's parallel edges from 0, so an id may come again.
                    ends, repeated = (element.get("source", ""), element.get("target", "")), name in edge_ids
                    edge_ids.add(name)
                    yield make_edge("" if repeated else name, *ends, _attributes(element, keys), name)
                case "hyperedge":
                    raise BadRecordError("hyperedges are not supported")
    except ParseError as error:
        source.line = error.position[0]
        raise BadRecordError(f"not valid XML: {error}") from None
