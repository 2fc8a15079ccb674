"""Tells what one JSON record is, by its keys: ours, APOC's, the MCP memory server's, or a plain edge."""

from collections.abc import Iterator
from typing import Any

from graph_service.ingest.formats.attributed.attributes import TYPE_KEYS, make_edge
from graph_service.ingest.formats.json_graphs import apoc, mcp_memory, native
from graph_service.ingest.formats.json_graphs.json_text import as_object
from graph_service.ingest.formats.source import Source
from graph_service.ingest.formats.tables.columns import END_NAMES
from graph_service.ingest.tabular.layout import MOMENT
from graph_service.stores.records import BadRecordError, Record
from jev_graph import Edge
from jev_graph._shared.client import value_text

_SPELLINGS = ("{}", "{}_id", "{}Id", "{}_node", "{}Node", "{}_node_id", "{}NodeId", "{}_entity", "_{}")
_ENDS = [
    *((spelling.format(src), spelling.format(dst)) for spelling in _SPELLINGS for src, dst in END_NAMES),
    *((src.title(), dst.title()) for src, dst in END_NAMES),
    ("src_id", "tgt_id"),
    ("outV", "inV"),
]
_FIRST_ENDS = {src for src, _ in _ENDS}
_OF_NODES = {"labels", "name", "title", "aliases"}


def end_keys(record: Any) -> tuple[str, str] | None:
    if not isinstance(record, dict) or _FIRST_ENDS.isdisjoint(record):
        return None
    return next((pair for pair in _ENDS if pair[0] in record and pair[1] in record), None)


def _is_edge(record: dict[str, Any], ends: tuple[str, str]) -> bool:
    """A letter has from and to, and an event a start and an end."""
    if "id" not in record or ends[0] == "source":
        return True
    is_period = isinstance(start := record[ends[0]], str) and MOMENT.fullmatch(start)
    return not (is_period or record.keys() & _OF_NODES or record.keys().isdisjoint(TYPE_KEYS))


def end_id(value: Any) -> str:
    """d3 and LangChain put the whole node at an edge's end."""
    return value_text(value["id"] if isinstance(value, dict) and "id" in value else value)


def plain_edge(record: dict[str, Any], keyed: bool = False) -> Edge:
    """With `keyed`, "key" is a multigraph's."""
    ends = end_keys(record) or ("source", "target")
    for key in ends:
        if record.get(key) is None:
            raise BadRecordError(f'"{key}" is missing')
    src, dst = (end_id(record.pop(key)) for key in ends)
    key = value_text(record.pop("key", "")) if keyed else ""
    return make_edge(value_text(record.pop("id", None) or ""), src, dst, record, key)


class Records:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._apoc = apoc.Reader(source)

    def _found(self, format: str) -> None:
        if self._source.format in ("", native.FORMAT):
            self._source.format = format

    def any(self, value: Any) -> Iterator[Record]:
        """A record with nothing around it to say whether it is a node or an edge."""
        if isinstance(value, list) and len(value) == 3:
            return self.edge(value)
        record = as_object(value, "a record")
        if record and record.keys() <= native.HEADER_KEYS:
            return iter([native.header(record)])
        if "src" in record or "dst" in record or ((ends := end_keys(record)) and _is_edge(record, ends)):
            return self.edge(record)
        if "id" not in record and not apoc.is_entity(record) and next(apoc.entities_in(record), None):
            return self._apoc.row(record)
        return self.node(record)

    def node(self, value: Any) -> Iterator[Record]:
        record = as_object(value, "a record")
        if apoc.is_entity(record):
            yield from self._apoc.entity(record)
        elif mcp_memory.is_record(record):
            self._found(mcp_memory.FORMAT)
            yield mcp_memory.read(record)
        else:
            self._found(native.FORMAT)
            yield native.node(record)

    def edge(self, value: Any) -> Iterator[Record]:
        if isinstance(value, list) and len(value) == 3 and all(type(part) in (str, int) for part in value):
            self._found("JSON triples")
            yield Edge("", str(value[1]), str(value[0]), str(value[2]))
            return
        record = as_object(value, "a record")
        if "src" in record or "dst" in record or not end_keys(record):
            self._found(native.FORMAT)
            yield native.edge(record)
        elif apoc.is_entity(record) or mcp_memory.is_record(record):
            yield from self.node(record)
        else:
            self._found("JSON edges")
            if record.get("type") in ("edge", "relation", "relationship") and len(record.keys() & set(TYPE_KEYS)) > 1:
                del record["type"]
            if isinstance(record.get("properties"), dict):
                record = record.pop("properties") | record
            yield plain_edge(record)
