"""Holds incoming records in temporary tables, so that they can be sorted and merged in bulk."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from random import Random
from typing import Any

from graph_service.records import BadRecordError, Record, check, derived_id, id_clash, suffixed_id
from graph_service.stores.sqlite.layout import node_body, to_json
from jev_graph import Edge, Node

EXAMPLES_PER_TYPE = 32
_BATCH = 5_000

EdgeRow = tuple[str, str, str, str, str | None]


class Staging:
    """The tables temp.new_nodes and temp.new_edges, filled from records in their order."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self.nodes = 0
        self.edges: Counter[str] = Counter()
        self.glosses: dict[str, str] = {}
        # An even sample of each type's edge ids, the same for the same input.
        self.examples: defaultdict[str, list[str]] = defaultdict(list)
        self._random = Random(0).random

    def fill(self, records: Iterable[Record]) -> None:
        self._db.execute("CREATE TEMP TABLE new_nodes (id TEXT, body TEXT)")
        self._db.execute(
            "CREATE TEMP TABLE new_edges (id TEXT, type TEXT, src TEXT, dst TEXT, properties TEXT, derived INTEGER)"
        )
        stream = iter(records)
        while batch := list(islice(stream, _BATCH)):
            nodes, edges = [], []
            for record in batch:
                if isinstance(record, Edge):
                    edges.append(self._edge_row(record))
                elif isinstance(record, Node):
                    nodes.append((record.id, node_body(record)))
                else:
                    self.glosses.update(record.by_type)
            self.nodes += len(nodes)
            self._db.executemany("INSERT INTO new_nodes VALUES (?, ?)", nodes)
            self._db.executemany("INSERT INTO new_edges VALUES (?, ?, ?, ?, ?, ?)", edges)

    def _edge_row(self, edge: Edge) -> tuple[str, str, str, str, str | None, int]:
        edge_id = edge.id or derived_id(edge)
        seen = self.edges[edge.type] = self.edges[edge.type] + 1
        if seen <= EXAMPLES_PER_TYPE:
            self.examples[edge.type].append(edge_id)
        elif (slot := int(self._random() * seen)) < EXAMPLES_PER_TYPE:
            self.examples[edge.type][slot] = edge_id
        properties = to_json(edge.properties) if edge.properties else None
        return edge_id, edge.type, edge.src, edge.dst, properties, 0 if edge.id else 1

    def disputed_edges(self) -> Iterator[EdgeRow]:
        """The rows to upsert for each id under which a staged edge differs from the stored one."""
        self._db.execute("""
            CREATE TEMP TABLE disputed AS SELECT * FROM new_edges WHERE id IN (
                SELECT id FROM new_edges n JOIN edges e USING (id)
                WHERE (n.type, n.src, n.dst, n.properties) IS NOT (e.type, e.src, e.dst, e.properties)
            ) ORDER BY id, derived, rowid""")
        for edge_id, rows in groupby(self._db.execute("SELECT * FROM disputed"), lambda row: row[0]):
            stored = self._db.execute("SELECT * FROM edges WHERE id = ?", [edge_id]).fetchone()
            owner = None
            for *row, derived in rows:
                same_ends = tuple(row[:4]) == stored[:4]
                if derived and not (same_ends and owner in (None, row)):
                    yield suffixed_id(_edge(row)), row[1], row[2], row[3], row[4]
                elif same_ends:
                    owner = owner or row
                    stored = (*stored[:4], _merge_properties(stored, row[4]))
                else:
                    raise BadRecordError(id_clash(edge_id, _edge(stored), _edge(row)))
            yield stored

    def drop(self) -> None:
        for table in ("new_nodes", "new_edges", "disputed"):
            self._db.execute(f"DROP TABLE IF EXISTS temp.{table}")


def _merge_properties(stored: EdgeRow, later: str | None) -> str | None:
    if not later or later == stored[4]:
        return stored[4]
    merged = Edge(*stored[:4], {**json.loads(stored[4] or "{}"), **json.loads(later)})
    check(merged)
    return to_json(merged.properties)


def _edge(row: Sequence[Any]) -> Edge:
    return Edge(row[0], row[1], row[2], row[3], json.loads(row[4] or "{}"))
