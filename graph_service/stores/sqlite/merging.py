"""Merges staged edges into the store. SQL takes the bulk, and Python the few whose id is disputed."""

import json
import sqlite3
from collections.abc import Iterator
from itertools import groupby

from graph_service.stores.records import BadRecordError, check, id_clash, suffixed_id
from graph_service.stores.sqlite.edge_ids import ID, ODD, EdgeRow, edge_key, read_edge, rows_by_id
from graph_service.stores.sqlite.layout import to_json
from jev_graph import Edge

_COLUMNS = "src, type, dst, own_id, properties"
# Near the table's own order, yet an id goes to the edge that was given it, and else to the first that derives it.
_ORDER = """derived, iif(derived AND own_id != '', own_id, src), iif(derived AND own_id != '', rowid, 0),
            type, dst, own_id, rowid"""


def merge_edges(db: sqlite3.Connection, plain: bool) -> bool:
    """Whether a disputed edge changed the store. `plain` is that of the staging."""
    execute = db.execute
    execute(f"CREATE TEMP TABLE disputed AS SELECT own_id AS id FROM edges WHERE {ODD}")
    if not plain:
        execute(f"INSERT INTO disputed SELECT own_id FROM new_edges WHERE {ODD}")
    undisputed = f"{ID} NOT IN odd" if execute("SELECT 1 FROM disputed").fetchone() else "true"
    execute("CREATE TEMP TABLE odd AS SELECT * FROM disputed")
    execute(f"""CREATE TEMP TRIGGER disputing AFTER UPDATE ON main.edges BEGIN
                    INSERT INTO disputed SELECT {ID}
                    FROM (SELECT old.src AS src, old.type AS type, old.dst AS dst, old.own_id AS own_id);
                END""")
    # The update changes nothing, but fires the trigger.
    execute(f"""INSERT INTO edges SELECT {_COLUMNS} FROM new_edges WHERE {undisputed}
                ORDER BY {"src, type, dst" if plain else _ORDER}
                ON CONFLICT DO UPDATE SET properties = properties WHERE (src, type, dst, properties)
                    IS NOT (excluded.src, excluded.type, excluded.dst, excluded.properties)""")
    execute("DROP TRIGGER temp.disputing")
    changed = False
    if execute("SELECT 1 FROM disputed").fetchone():
        for row in _settled(db):
            upsert = """INSERT INTO edges VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
                        SET properties = excluded.properties WHERE properties IS NOT excluded.properties"""
            changed |= bool(execute(upsert, [*edge_key(*row[:4]), row[4]]).rowcount)
    for table in ("odd", "disputed"):
        execute(f"DROP TABLE temp.{table}")
    return changed


def _settled(db: sqlite3.Connection) -> Iterator[EdgeRow]:
    """The rows to upsert for each disputed id."""
    staged = db.execute(f"""SELECT {ID} AS id, type, src, dst, properties, derived FROM new_edges
                            WHERE id IN disputed ORDER BY id, derived, rowid""")
    for edge_id, group in groupby(staged, lambda row: row[0]):
        stored, owner = next(iter(rows_by_id(db, [edge_id])), None), None
        for *columns, derived in group:
            row: EdgeRow = tuple(columns)
            stored = stored or row
            same_ends = row[:4] == stored[:4]
            if derived and not (same_ends and owner in (None, row)):
                yield suffixed_id(read_edge(row)), *row[1:]
            elif same_ends:
                owner = owner or row
                stored = (*stored[:4], _merge_properties(stored, row[4]))
            else:
                raise BadRecordError(id_clash(edge_id, read_edge(stored), read_edge(row)))
        if stored:
            yield stored


def _merge_properties(stored: EdgeRow, later: str | None) -> str | None:
    if not later or later == stored[4]:
        return stored[4]
    merged = Edge(*stored[:4], {**json.loads(stored[4] or "{}"), **json.loads(later)})
    check(merged)
    return to_json(merged.properties)
