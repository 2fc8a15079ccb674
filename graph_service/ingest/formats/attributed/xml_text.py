"""Streams the elements of GraphML and GEXF."""

from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from graph_service.ingest.formats.source import Source
from graph_service.stores.records import BadRecordError
from service_runtime.language.spelling import quote

_PIECE, _LONG = 1 << 14, 1 << 15


@lru_cache(1_000)
def _local(name: str) -> str:
    return name.rpartition("}")[2]


def tag(element: Element) -> str:
    return _local(element.tag)


def children(element: Element, name: str) -> list[Element]:
    return [child for child in element if _local(child.tag) == name]


def elements(source: Source, root: str) -> Iterator[tuple[str, Element, list[Element]]]:
    """Each element once it ends, with its tag and those around it. Nodes and edges then leave the tree."""
    parser: XMLPullParser[Element] = XMLPullParser(["start", "end"])
    opened: list[Element] = []
    source.line = 1
    try:
        file, meter = source.metered("a node or an edge")
        with file:
            # The parser reads an unfinished tag again with each piece, so in a long one the pieces grow.
            for line in iter(lambda: file.readline(_PIECE) if meter.taken < _LONG else file.read(meter.taken), b""):
                parser.feed(line)
                for event, element in parser.read_events():  # type: ignore[misc]
                    assert isinstance(element, Element)
                    if event == "start":
                        if not opened and tag(element) != root:
                            raise BadRecordError(f"expected a <{root}> document, not {quote(tag(element))}")
                        opened.append(element)
                        continue
                    name = tag(opened.pop())
                    yield name, element, opened
                    if name in ("node", "edge"):
                        opened[-1].remove(element)
                        meter.taken = 0
                source.line += line.count(b"\n")
        parser.close()
    except ParseError as error:
        source.line = error.position[0]
        raise BadRecordError(f"not valid XML: {error}") from None


def enclosing_node(around: list[Element]) -> str:
    """The id of the group that a node is written in, or ""."""
    return next((element.get("id", "") for element in reversed(around) if tag(element) == "node"), "")
