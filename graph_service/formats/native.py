"""jev-graph's own format: one JSON document, or JSON Lines of the same records."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from graph_service.formats.source import Source
from graph_service.records import BadRecordError, Glosses, Record
from jev_graph import Edge, Node, Value
from service_runtime.spelling import quote

FORMAT_VERSION = 1
_NODE_KEYS = {"id", "labels", "name", "aliases", "properties", "props"}
_EDGE_KEYS = {"id", "type", "src", "dst", "properties", "props"}
# A result's export adds these to each node. They describe that run, not the graph.
_RESULT_KEYS = {"depth", "score"}


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        keys = [key for key, _ in pairs]
        raise BadRecordError(f"the key {quote(next(key for key in keys if keys.count(key) > 1))} is repeated")
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)


def _parse(text: str, source: Source) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        source.line = source.line or error.lineno
        raise BadRecordError(f"not valid JSON at column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise BadRecordError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise BadRecordError(str(error)) from None


def read_lines(source: Source) -> Iterator[Record]:
    with source.text() as file:
        for source.line, line in enumerate(file, 1):
            if line.isspace():
                continue
            record = _object(_parse(line.rstrip(), source), "a line")
            if record and record.keys() <= {"version", "glosses"}:
                yield _header(record)
            elif "src" in record or "dst" in record or {"source", "target"} <= record.keys():
                yield _edge(record)
            else:
                yield _node(record)


def read_document(source: Source) -> Iterator[Record]:
    with source.text() as file:
        text = file.read()
    document = _parse(text, source)
    if not isinstance(document, dict) or not document.keys() & {"nodes", "edges"}:
        raise BadRecordError('expected an object with "nodes" and "edges"')
    yield _header(document)
    if "links" in document:
        raise BadRecordError('edges belong under "edges", not "links"')
    exported = _RESULT_KEYS if "stop_reason" in document else set()
    for key in ("nodes", "edges"):
        records = document.get(key, [])
        if not isinstance(records, list):
            raise BadRecordError(f'"{key}" must be a list')
        for index, record in enumerate(records):
            source.place = f"{key}[{index}]"
            source.find_line = partial(_line_of, text, key, index)
            fields = _object(record, "a record")
            yield _edge(fields) if key == "edges" else _node({k: v for k, v in fields.items() if k not in exported})


def _line_of(text: str, key: str, index: int) -> int:
    """The line where item `index` of the list under the top-level `key` starts, in valid JSON."""

    def next_value(position: int) -> int:
        while text[position] in " \t\r\n,:":
            position += 1
        return position

    def skip(position: int) -> int:
        return next_value(_DECODER.raw_decode(text, position)[1])

    position = next_value(text.index("{") + 1)
    while _DECODER.raw_decode(text, position)[0] != key:
        position = skip(skip(position))
    position = next_value(skip(position) + 1)
    for _ in range(index):
        position = skip(position)
    return text.count("\n", 0, position) + 1


def _object(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadRecordError(f"{what} must be a JSON object")
    return value


def _header(record: dict[str, Any]) -> Glosses:
    version = record.get("version", FORMAT_VERSION)
    if type(version) is int and version > FORMAT_VERSION:
        raise BadRecordError(f"the file has format {version}, and this jev-graph reads up to {FORMAT_VERSION}")
    glosses = _object(record.get("glosses") or {}, '"glosses"')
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
    props, properties = (_object(record.get(key) or {}, f'"{key}"') for key in ("props", "properties"))
    return {**loose, **props, **properties}


def _node(record: dict[str, Any]) -> Node:
    labels, aliases = _texts(record, "labels"), _texts(record, "aliases")
    return Node(_text(record, "id"), labels, _text(record, "name", ""), aliases, _properties(record, _NODE_KEYS))


def _edge(record: dict[str, Any]) -> Edge:
    ends = _text(record, "src"), _text(record, "dst")
    return Edge(_text(record, "id", ""), _text(record, "type"), *ends, _properties(record, _EDGE_KEYS))
