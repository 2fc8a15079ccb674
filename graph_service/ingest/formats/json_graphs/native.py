"""The records of jev-graph's own format."""

from collections.abc import Collection
from typing import Any

from graph_service.ingest.formats.json_graphs.json_text import as_object
from graph_service.stores.records import BadRecordError, Glosses
from jev_graph import Edge, Node, Value

FORMAT = "jev-graph JSON"
FORMAT_VERSION = 1
NODE_KEYS = {"id", "labels", "name", "aliases", "properties", "props"}
EDGE_KEYS = {"id", "type", "src", "dst", "properties", "props"}
HEADER_KEYS = {"version", "glosses"}


def header(record: dict[str, Any]) -> Glosses:
    version = record.get("version", FORMAT_VERSION)
    if type(version) is int and version > FORMAT_VERSION:
        raise BadRecordError(f"the file has format {version}, and this jev-graph reads up to {FORMAT_VERSION}")
    glosses = as_object(record.get("glosses") or {}, '"glosses"')
    return Glosses({relation: text(glosses, relation) for relation in glosses})


def text(record: dict[str, Any], key: str, default: str | None = None) -> str:
    value = record.get(key)
    if value is None and default is not None:
        return default
    if value is None:
        raise BadRecordError(f'"{key}" is missing')
    if type(value) not in (str, int):
        raise BadRecordError(f'"{key}" must be text')
    return str(value)


def texts(record: dict[str, Any], key: str) -> tuple[str, ...]:
    value = record.get(key) or []
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise BadRecordError(f'"{key}" must be a list of texts')
    return tuple(items)


def properties(record: dict[str, Any], known: Collection[str]) -> dict[str, Value]:
    """Other keys beside the known ones are properties too, so that nothing is lost."""
    loose = {key: value for key, value in record.items() if key not in known}
    props, listed = (as_object(record.get(key) or {}, f'"{key}"') for key in ("props", "properties"))
    return {**loose, **props, **listed}


def node(record: dict[str, Any]) -> Node:
    labels, aliases = texts(record, "labels"), texts(record, "aliases")
    return Node(text(record, "id"), labels, text(record, "name", ""), aliases, properties(record, NODE_KEYS))


def edge(record: dict[str, Any]) -> Edge:
    ends = text(record, "src"), text(record, "dst")
    return Edge(text(record, "id", ""), text(record, "type"), *ends, properties(record, EDGE_KEYS))
