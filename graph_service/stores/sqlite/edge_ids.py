"""An edge's id, which is stored only if its type and ends do not spell it. That spares a large graph a third index."""

import json
import re
import sqlite3
from collections.abc import Iterable, Sequence

from jev_graph import Edge

# The id of a row of `edges` or of `new_edges`.
ID = "iif(own_id = '', 'edge:' || type || ':' || src || ':' || dst, own_id)"
# The colon of an IRI's scheme is not one of those between an id's parts.
_BETWEEN_PARTS = re.compile(":(?!//)")
# The end of a `suffixed_id`, both as a GLOB and as a regular expression.
_SUFFIX = "#" + "[0-9a-f]" * 12
_SUFFIXED = re.compile(rf"{_SUFFIX}(?:\0|\Z)")
# A stored id that spells out another edge than its own. No unique index sees a clash with that edge.
ODD = f"""own_id GLOB 'edge:*' AND own_id NOT GLOB '*{_SUFFIX}' AND (
    length(own_id) - length(replace(own_id, ':', '')) = 3
    OR length(replace(own_id, '://', '')) - length(replace(replace(own_id, '://', ''), ':', '')) = 3)"""

EdgeKey = tuple[str, str, str, str]
# An edge's id, type, src, dst, and its properties as JSON.
EdgeRow = tuple[str, str, str, str, str | None]


def _spelt(edge_id: str) -> EdgeKey | None:
    parts = edge_id.split(":") if edge_id.count(":") == 3 else _BETWEEN_PARTS.split(edge_id)
    if len(parts) != 4 or parts[0] != "edge" or ("#" in edge_id and _SUFFIXED.search(edge_id)):
        return None
    return parts[2], parts[1], parts[3], ""


def spell_their_ids(names: Sequence[str]) -> bool:
    """Whether no edge made of these types and ends needs its derived id stored. It may say no when unsure."""
    text = "\0".join(["", *names])
    return text.count(":") == text.count("://") and "\0//" not in text and not _SUFFIXED.search(text)


def edge_key(edge_id: str, relation: str, src: str, dst: str) -> EdgeKey:
    """The columns src, type, dst and own_id."""
    key = src, relation, dst, ""
    return key if _spelt(edge_id) == key else (src, relation, dst, edge_id)


def rows_by_id(db: sqlite3.Connection, ids: Iterable[str]) -> list[EdgeRow]:
    # SQLite would cut an id at a NUL, and no stored id has one.
    wanted = [edge_id for edge_id in dict.fromkeys(ids) if "\0" not in edge_id]
    columns = f"json_array({ID}, type, src, dst, properties) AS edge"
    sql = f"""SELECT json_group_array(json(edge)) FROM (
                  SELECT {columns} FROM edges WHERE own_id != '' AND own_id IN (SELECT value FROM json_each(?))
                  UNION ALL SELECT {columns} FROM edges WHERE own_id = '' AND (src, type, dst) IN (
                      SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]')
                      FROM json_each(?)))"""
    lists = wanted, [*filter(None, map(_spelt, wanted))]
    found = db.execute(sql, [json.dumps(each, ensure_ascii=False) for each in lists]).fetchone()[0]
    return [tuple(row) for row in json.loads(found)]


def read_edge(row: EdgeRow) -> Edge:
    return Edge(*row[:4], json.loads(row[4] or "{}"))
