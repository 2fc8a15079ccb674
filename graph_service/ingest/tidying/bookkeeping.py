"""Tidies the records of GraphRAG, LightRAG and their kin, whose notes to themselves would pass for answers."""

import re

from graph_service.ingest.formats.source import Source
from jev_graph import Edge, Node

_BOOKKEEPING = frozenset(
    """id entity_id human_readable_id source_id text_unit_ids file_path created_at truncate order
    frequency degree source_degree target_degree combined_degree rank level cluster clusters community size x y
    top_level_node_id graph_embedding name_embedding description_embedding __index_level_0__""".split()
)
_CHUNK_IDS = re.compile(r"chunk-|[0-9a-f]{32}([0-9a-f]{96})?($|,)")
# LightRAG joins with this what it found in several chunks.
_SEPARATOR = "<SEP>"


def _is_extracted(record: Node | Edge, source: Source) -> bool:
    keys = record.properties.keys()
    if source.format.startswith("GraphRAG") or {"human_readable_id", "description"} <= keys:
        return True
    if not isinstance(chunks := record.properties.get("source_id"), str):
        return False
    is_lightrag = {"entity_id", "entity_type"} <= keys or {"keywords", "description", "weight"} <= keys
    return is_lightrag or ("description" in keys and bool(_CHUNK_IDS.match(chunks)))


def _unquoted(text: str) -> str:
    """Early versions keep the quotes that the model wrote."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def tidy(record: Node | Edge, source: Source) -> None:
    if not _is_extracted(record, source):
        return
    properties = record.properties
    if isinstance(record, Node) and "name" not in properties:
        name = value if isinstance(value := properties.get("entity_id"), str) else record.id
        record.name = record.name or (_unquoted(name) if _unquoted(name) != record.id else "")
    if not source.settings.keep_bookkeeping:
        for key in _BOOKKEEPING & properties.keys():
            del properties[key]
            source.bookkeeping.add(key)
    for key, joiner in (("description", " "), ("keywords", ", "), ("entity_type", ", ")):
        if isinstance(text := properties.get(key), str):
            properties[key] = joiner.join(_unquoted(part.strip()) for part in text.split(_SEPARATOR))
    if isinstance(record, Node):
        kind = properties.pop("entity_type", None)
        labels = [*map(_unquoted, record.labels), *([kind] if isinstance(kind, str) else [])]
        record.labels = tuple(label for label in dict.fromkeys(labels) if label.strip())
