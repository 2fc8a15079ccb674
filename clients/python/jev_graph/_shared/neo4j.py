"""How records sit in Neo4j, for the store and for the Cypher export.

A stored node has the label Node, and it and its edges have an `id` property. What Neo4j cannot hold (nulls,
maps, mixed lists, a property named id) is JSON in one more property, which only records that need it have.
"""

import json
from typing import Any

from jev_graph._model import Edge, Node, Value

KEY_LABEL = "Node"
EXTRA = "_jev_graph"
KEY_CONSTRAINT = f"CREATE CONSTRAINT jev_graph_ids IF NOT EXISTS FOR (n:{KEY_LABEL}) REQUIRE n.id IS UNIQUE"
_FORMAT_VERSION = 1


def _is_native(value: Value) -> bool:
    if isinstance(value, list):
        return len({*map(type, value)}) <= 1 and all(isinstance(item, str | int | float) for item in value)
    return isinstance(value, str | int | float)


def describes_itself(edge: Edge) -> bool:
    """Whether the edge repeats its type and ends as properties. Its stored id is then one of those too."""
    return all(edge.properties.get(key) == getattr(edge, key) for key in ("type", "src", "dst"))


def encode(record: Node | Edge) -> dict[str, Any]:
    given = record.properties
    if isinstance(record, Edge) and describes_itself(record) and given.get("id") == record.id:
        given = {key: value for key, value in given.items() if key != "id"}
    stored = {k: v for k, v in given.items() if _is_native(v) and k not in ("", "id", EXTRA) and "\0" not in k}
    extra: dict[str, Any] = {"properties": {key: value for key, value in given.items() if key not in stored}}
    if isinstance(record, Node):
        extra |= {"name": record.name, "aliases": list(record.aliases), "labelled": KEY_LABEL in record.labels}
        # Copies under the usual keys, for the full-text index and for people.
        copies = {key: extra[key] for key in ("name", "aliases") if extra[key] and key not in stored}
        stored |= copies
        extra["copies"] = list(copies)
    extra = {key: value for key, value in extra.items() if value}
    if extra:
        stored[EXTRA] = json.dumps({"version": _FORMAT_VERSION, **extra}, ensure_ascii=False, sort_keys=True)
    return {**stored, "id": record.id}


def identifier(name: str) -> str:
    """A label, type or key as Cypher text, for the few places that take no parameter."""
    # Cypher reads \u0060 as a backtick before it reads anything else.
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"
