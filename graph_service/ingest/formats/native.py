"""jev-graph's own format: one JSON document, or JSON Lines of the same records."""

import json
import zlib
from collections.abc import Iterator
from typing import Any

from graph_service.ingest.formats.json_text import Document, as_object, parse
from graph_service.ingest.formats.source import Source
from graph_service.stores.records import MOST_RECORD_BYTES, BadRecordError, Glosses, Record
from jev_graph import Edge, Node, Value

FORMAT_VERSION = 1
_NODE_KEYS = {"id", "labels", "name", "aliases", "properties", "props"}
_EDGE_KEYS = {"id", "type", "src", "dst", "properties", "props"}
# A result's export adds these to each node. They describe that run, not the graph.
_RESULT_KEYS = {"depth", "score"}


def read_lines(source: Source) -> Iterator[Record]:
    with source.text() as file:
        for source.line, line in enumerate(file, 1):
            if line.isspace():
                continue
            record = as_object(parse(line.rstrip(), source), "a line")
            if record and record.keys() <= {"version", "glosses"}:
                yield _header(record)
            elif "src" in record or "dst" in record or {"source", "target"} <= record.keys():
                yield _edge(record)
            else:
                yield _node(record)


def holds_points(source: Source) -> bool:
    """Whether these are a vector store's points, which have an id and a payload, and are no part of a graph."""
    try:
        with source.text() as file:
            first = json.loads(file.readline(MOST_RECORD_BYTES))
    except (OSError, EOFError, ValueError, RecursionError, zlib.error):
        return False  # reading it will say why
    return isinstance(first, dict) and "payload" in first and first.keys() & (_NODE_KEYS | _EDGE_KEYS) == {"id"}


def read_document(document: Document) -> Iterator[Record]:
    content = document.content
    if not isinstance(content, dict) or not content.keys() & {"nodes", "edges"}:
        raise BadRecordError('expected an object with "nodes" and "edges"')
    yield _header(content)
    exported = _RESULT_KEYS if "stop_reason" in content else set()
    for record in document.records("nodes"):
        yield _node({key: value for key, value in record.items() if key not in exported})
    yield from map(_edge, document.records("edges"))


def _header(record: dict[str, Any]) -> Glosses:
    version = record.get("version", FORMAT_VERSION)
    if type(version) is int and version > FORMAT_VERSION:
        raise BadRecordError(f"the file has format {version}, and this jev-graph reads up to {FORMAT_VERSION}")
    glosses = as_object(record.get("glosses") or {}, '"glosses"')
    return Glosses({relation: _text(glosses, relation) for relation in glosses})


def _text(record: dict[str, Any], key: str, default: str | None = None) -> str:
    value = record.get(key)
    if value is None and default is not None:
        return default
    if value is None:
        raise BadRecordError(f'"{key}" is missing')
    if type(value) not in (str, int):
        raise BadRecordError(f'"{key}" must be text')
    return str(value)


def _texts(record: dict[str, Any], key: str) -> tuple[str, ...]:
    value = record.get(key) or []
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise BadRecordError(f'"{key}" must be a list of texts')
    return tuple(items)


def _properties(record: dict[str, Any], known: set[str]) -> dict[str, Value]:
    """Other keys beside the known ones are properties too, so that nothing is lost."""
    loose = {key: value for key, value in record.items() if key not in known}
    props, properties = (as_object(record.get(key) or {}, f'"{key}"') for key in ("props", "properties"))
    return {**loose, **props, **properties}


def _node(record: dict[str, Any]) -> Node:
    labels, aliases = _texts(record, "labels"), _texts(record, "aliases")
    return Node(_text(record, "id"), labels, _text(record, "name", ""), aliases, _properties(record, _NODE_KEYS))


def _edge(record: dict[str, Any]) -> Edge:
    ends = _text(record, "src"), _text(record, "dst")
    return Edge(_text(record, "id", ""), _text(record, "type"), *ends, _properties(record, _EDGE_KEYS))
