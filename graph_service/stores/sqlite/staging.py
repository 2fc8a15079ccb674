"""Holds incoming records in temporary tables, so that they can be sorted and merged in bulk."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from random import Random

from graph_service.stores.records import Record, derived_id
from graph_service.stores.sqlite.edge_ids import edge_key, spell_their_ids
from graph_service.stores.sqlite.layout import insert_rows, node_body, to_json
from jev_graph import Edge, Node

EXAMPLES_PER_TYPE = 32
_BATCH = 600


class Staging:
    """The tables temp.new_nodes and temp.new_edges, filled from records in their order.

    While `plain`, every edge has been a bare triple that spells its own id, so two that meet are the same.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self.nodes = 0
        self.edges: dict[str, int] = {}
        self.plain = True
        self.glosses: dict[str, str] = {}
        # An even sample of each type's edge ids, the same for the same input.
        self.examples: defaultdict[str, list[str]] = defaultdict(list)
        self._random = Random(0).random

    def fill(self, records: Iterable[Record]) -> None:
        self._db.execute("CREATE TEMP TABLE new_nodes (id TEXT, body TEXT)")
        self._db.execute("""CREATE TEMP TABLE new_edges (
            src TEXT, type TEXT, dst TEXT, own_id TEXT DEFAULT '', properties TEXT, derived INTEGER DEFAULT 1)""")
        stream = iter(records)
        while batch := list(islice(stream, _BATCH)):
            edges = [record for record in batch if isinstance(record, Edge)]
            self._add_edges(edges)
            self._sample(edges)
            if len(edges) < len(batch):
                self._add_others(batch)

    def _add_others(self, batch: list[Record]) -> None:
        values: list[str | None] = []
        for record in batch:
            if isinstance(record, Node):
                values += record.id, node_body(record)
            elif not isinstance(record, Edge):
                self.glosses.update(record.by_type)
        self.nodes += len(values) // 2
        insert_rows(self._db, "INSERT INTO new_nodes", 2, values)

    def _add_edges(self, edges: list[Edge]) -> None:
        triples = [part for e in edges if not (e.id or e.properties) for part in (e.src, e.type, e.dst)]
        if len(triples) == 3 * len(edges) and spell_their_ids(triples):
            insert_rows(self._db, "INSERT INTO new_edges (src, type, dst)", 3, triples)
            return
        self.plain = False
        values: list[str | int | None] = []
        for edge in edges:
            values += edge_key(edge.id or derived_id(edge), edge.type, edge.src, edge.dst)
            values += to_json(edge.properties) if edge.properties else None, 0 if edge.id else 1
        insert_rows(self._db, "INSERT INTO new_edges", 6, values)

    def _sample(self, edges: list[Edge]) -> None:
        counts, random = self.edges, self._random
        for edge in edges:
            seen = counts[edge.type] = counts.get(edge.type, 0) + 1
            if seen <= EXAMPLES_PER_TYPE:
                self.examples[edge.type].append(edge.id or derived_id(edge))
            elif (slot := random() * seen) < EXAMPLES_PER_TYPE:
                self.examples[edge.type][int(slot)] = edge.id or derived_id(edge)

    def drop(self) -> None:
        for table in ("new_nodes", "new_edges"):
            self._db.execute(f"DROP TABLE temp.{table}")
