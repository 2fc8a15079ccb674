"""What any node or edge must satisfy before it is stored."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import TypeAlias

from jev_graph import Edge, Node, Value
from jev_graph._shared.wire import edge_message, node_message
from service_runtime.language.spelling import quote

# The type of an edge whose file gives none.
DEFAULT_TYPE = "related_to"
LISTED_BARE_NODES = 20
MOST_ID_CHARACTERS = 4_096
MOST_VALUE_BYTES = 1 << 20
# An edge and its far node, with that node's names, must fit one 4 MiB reply.
MOST_RECORD_BYTES = 3 << 19
# Protobuf parsers refuse messages nested 100 deep, and one level of a map takes three of those.
MOST_NESTING = 32
_MOST_WIRE_NESTING = 90


class BadRecordError(ValueError):
    """A node or an edge cannot be stored. Whoever knows where it came from adds that."""


@dataclass(frozen=True)
class Glosses:
    """What relation types mean, in words."""

    by_type: Mapping[str, str]


@dataclass
class Tally:
    """What a load read and added. Whatever was read and not added was merged with the record of its id."""

    nodes_read: int = 0
    edges_read: int = 0
    nodes_added: int = 0
    edges_added: int = 0
    bare_nodes: int = 0
    some_bare_nodes: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Which files were read in which format, and what was left out of them.
    notices: list[str] = field(default_factory=list)


Record: TypeAlias = Node | Edge | Glosses


def derived_id(edge: Edge) -> str:
    return f"edge:{edge.type}:{edge.src}:{edge.dst}"


def suffixed_id(edge: Edge) -> str:
    """For an edge whose derived id another has: a parallel one, or one with its colons in other places."""
    content = json.dumps([edge.type, edge.src, edge.dst, edge.properties], sort_keys=True)
    return f"{derived_id(edge)}#{sha256(content.encode()).hexdigest()[:12]}"


def id_clash(edge_id: str, *edges: Edge) -> str:
    both = " and ".join(f"{quote(edge.src)} -{quote(edge.type)}-> {quote(edge.dst)}" for edge in edges)
    return f"the id {quote(edge_id)} is given to two edges: {both}"


def as_value(given: object) -> Value:
    """A database's own value as one of ours. Dates, decimals and whatever else has no equal become text."""
    if given is None or isinstance(given, str | bool):
        return given
    if isinstance(given, int | float):
        return given if -(2**63) <= given < 2**63 or (isinstance(given, float) and math.isfinite(given)) else str(given)
    if isinstance(given, dict):
        return {str(key): as_value(item) for key, item in given.items()}
    if hasattr(given, "isoformat"):
        return str(given.isoformat())
    if type(given) in (list, tuple):
        return [*map(as_value, given)]  # type: ignore[call-overload]
    return given.hex() if isinstance(given, bytes | bytearray) else str(given)


def _check_text(what: str, text: str, most: int = MOST_ID_CHARACTERS) -> None:
    if not text or text.isspace():
        raise BadRecordError(f"{what} is empty")
    if len(text) > most:
        raise BadRecordError(f"{what} has {len(text):,} characters, over the limit of {most:,}")
    if not text.isprintable() and ("\0" in text or any("\ud800" <= letter <= "\udfff" for letter in text)):
        raise BadRecordError(f"{what} {quote(text)} holds a NUL or half of a surrogate pair")


def _check_value(key: str, value: Value, depth: int, wire_depth: int) -> None:
    if isinstance(value, list | dict):
        wire_depth += 2 if isinstance(value, list) else 3
        if depth >= MOST_NESTING or wire_depth > _MOST_WIRE_NESTING:
            raise BadRecordError(f"property {quote(key)} nests over the limit of {MOST_NESTING} lists or 30 maps")
        for item in value.values() if isinstance(value, dict) else value:
            _check_value(key, item, depth + 1, wire_depth)
    elif isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise BadRecordError(f"property {quote(key)} is an integer beyond 64 bits; write it as text")
    elif isinstance(value, float) and not math.isfinite(value):
        raise BadRecordError(f"property {quote(key)} is {value}, not a finite number")


def _json_size(value: object) -> int:
    try:
        return len(json.dumps(value, ensure_ascii=False).encode())
    except UnicodeEncodeError:
        raise BadRecordError("a text holds half of a surrogate pair") from None


def check(record: Record) -> None:
    if isinstance(record, Edge) and not (record.properties or record.id):
        # Most of a large graph passes here, in a third of the time.
        relation, src, dst = record.type, record.src, record.dst
        text = relation + src + dst
        if len(text) <= MOST_ID_CHARACTERS and text.isprintable() and relation.strip() and src.strip() and dst.strip():
            return
    if isinstance(record, Glosses):
        for relation, gloss in record.by_type.items():
            _check_text("a glossed type", relation)
            _check_text("a gloss", gloss)
        return
    content: list[object] = [record.properties] if record.properties else []
    if isinstance(record, Edge):
        _check_text("the edge's type", record.type)
        _check_text("the edge's src", record.src)
        _check_text("the edge's dst", record.dst)
        if record.id:
            _check_text("the edge's id", record.id, 4 * MOST_ID_CHARACTERS)
    else:
        _check_text("the node's id", record.id)
        for label in record.labels:
            _check_text("a label", label)
        content += [record.name, record.aliases, record.labels]
    for key, value in record.properties.items():
        _check_value(key, value, 0, 0)
    # A value is at most a few times larger in protobuf than in JSON.
    if content and _json_size(content) > MOST_VALUE_BYTES // 8:
        _check_size(record)


def _check_size(record: Node | Edge) -> None:
    for key, value in record.properties.items():
        if (len(value.encode()) if isinstance(value, str) else _json_size(value)) > MOST_VALUE_BYTES:
            raise BadRecordError(f"property {quote(key)} is over the limit of {MOST_VALUE_BYTES:,} bytes")
    message = edge_message(record) if isinstance(record, Edge) else node_message(record)
    if message.ByteSize() > MOST_RECORD_BYTES:
        raise BadRecordError(f"the record is over the limit of {MOST_RECORD_BYTES:,} bytes")


def merge_nodes(old: Node, new: Node) -> Node:
    """Labels and aliases unite; the later name and properties win."""
    labels = tuple(sorted({*old.labels, *new.labels}))
    aliases = tuple(dict.fromkeys(old.aliases + new.aliases))
    return Node(old.id, labels, new.name or old.name, aliases, {**old.properties, **new.properties})
