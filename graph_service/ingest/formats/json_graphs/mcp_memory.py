"""The entities and relations of the MCP memory server. Relations refer to entities by name."""

from typing import Any

from graph_service.ingest.formats.json_graphs import native
from jev_graph import Edge, Node

FORMAT = "MCP memory"


def is_record(record: dict[str, Any]) -> bool:
    is_entity = "name" in record and ("entityType" in record or record.get("type") == "entity")
    return "id" not in record and (is_entity or {"from", "to", "relationType"} <= record.keys())


def read(record: dict[str, Any]) -> Node | Edge:
    if "relationType" in record:
        relation, src, dst = (native.text(record, key) for key in ("relationType", "from", "to"))
        return Edge("", relation, src, dst, native.properties(record, ("type", "relationType", "from", "to")))
    properties = native.properties(record, ("type", "name", "entityType"))
    if not properties.get("observations"):
        properties.pop("observations", None)
    return Node(native.text(record, "name"), native.texts(record, "entityType"), properties=properties)
