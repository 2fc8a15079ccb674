"""Changes a SQLite store, keeping its counts and indexes in step."""

import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import groupby
from typing import Any

from graph_service.stores.batch import Batch, Changes, Revision
from graph_service.stores.naming import Naming
from graph_service.stores.records import LISTED_BARE_NODES, Record, Tally, check, merge_nodes
from graph_service.stores.sqlite import layout
from graph_service.stores.sqlite.counts import count_edges
from graph_service.stores.sqlite.edge_ids import ID, edge_key, read_edge, rows_by_id
from graph_service.stores.sqlite.layout import parse_node
from graph_service.stores.sqlite.merging import merge_edges
from graph_service.stores.sqlite.node_index import NodeIndex
from graph_service.stores.sqlite.staging import EXAMPLES_PER_TYPE, Staging


@contextmanager
def writing(connection: sqlite3.Connection, name: str, naming: Naming) -> Iterator["Writer"]:
    """One transaction on a connection in autocommit mode. An empty database becomes a store that uses `naming`."""
    connection.execute("BEGIN IMMEDIATE")
    try:
        if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            for statement in layout.TABLES:
                connection.execute(statement)
            layout.write_meta(connection, "naming", naming.model_dump())
            layout.write_meta(connection, "revision", uuid.uuid4().hex)
        layout.migrate(connection, name)
        writer = Writer(connection)
        yield writer
        writer.finish()
        connection.commit()
    except BaseException:
        # A cancelled call's progress handler would interrupt the rollback too.
        connection.set_progress_handler(None, 0)
        connection.rollback()
        raise


class Writer:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._index = NodeIndex(connection, Naming.model_validate(layout.read_meta(connection, "naming")))
        self._changed = False

    def upsert(self, records: Iterable[Record]) -> Tally:
        """Adds checked records, merging each with the one that has its id."""
        staging = Staging(self._db)
        staging.fill(records)
        tally = Tally(staging.nodes, sum(staging.edges.values()))
        last_key = self._db.execute("SELECT coalesce(max(key), 0) FROM nodes").fetchone()[0]
        tally.nodes_added = self._add_nodes(staging, last_key)
        tally.edges_added = self._add_edges(staging)
        tally.bare_nodes = self._db.execute("INSERT OR IGNORE INTO nodes (id) SELECT node FROM ends").rowcount
        bare = self._db.execute(
            f"SELECT id FROM nodes ORDER BY key DESC LIMIT {min(tally.bare_nodes, LISTED_BARE_NODES)}"
        )
        tally.some_bare_nodes = sorted(node_id for (node_id,) in bare)
        self._index.add(self._db.execute("SELECT * FROM nodes WHERE key > ?", [last_key]))
        glosses = layout.read_meta(self._db, "glosses") or {}
        if not staging.glosses.items() <= glosses.items():
            layout.write_meta(self._db, "glosses", {**glosses, **staging.glosses})
            self._changed = True
        self._changed |= bool(tally.nodes_added or tally.edges_added)
        self._db.execute("DROP TABLE temp.ends")
        staging.drop()
        return tally

    def rename(self, naming: Naming) -> None:
        """Indexes every node again, if the store was made with other naming."""
        if naming != self._index.naming:
            self._index.naming, self._changed = naming, True
            layout.write_meta(self._db, "naming", naming.model_dump())
            for table in ("names", "search", "labels", "labelled"):
                self._db.execute(f"DELETE FROM {table}")
            self._index.add(self._db.execute("SELECT * FROM nodes"))

    def write(self, batch: Batch) -> Changes:
        changes = self._delete(batch) if batch.delete_nodes or batch.delete_edges else Changes()
        rows = {row[1]: row for row in self._where("SELECT * FROM nodes WHERE id IN LIST", batch.node_ids())}
        nodes = batch.merged_nodes({node_id: parse_node(node_id, body) for _, node_id, body in rows.values()})
        for node in nodes:
            if node.id in rows:
                self._index.remove(rows[node.id][0], parse_node(node.id, rows[node.id][2]))
            upsert = (
                "INSERT INTO nodes (id, body) VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body RETURNING *"
            )
            self._index.add(self._db.execute(upsert, [node.id, layout.node_body(node)]).fetchall())
        stored = {row[0]: read_edge(row) for row in rows_by_id(self._db, batch.edge_ids())}
        edges = batch.merged_edges(stored)
        values = [
            (*edge_key(e.id, e.type, e.src, e.dst), layout.to_json(e.properties) if e.properties else None)
            for e in edges
        ]
        self._db.executemany("REPLACE INTO edges VALUES (?, ?, ?, ?, ?)", values)
        new = sorted((edge for edge in edges if edge.id not in stored), key=lambda edge: edge.id)
        self._db.execute("CREATE TEMP TABLE added (type TEXT, src TEXT, dst TEXT)")
        self._db.executemany("INSERT INTO added VALUES (?, ?, ?)", [(e.type, e.src, e.dst) for e in new])
        changes.nodes_added = sum(node.id not in rows for node in nodes)
        changes.edges_added = count_edges(self._db, "added", 1)
        self._offer_examples((edge.type, edge.id) for edge in new)
        for table in ("added", "ends"):
            self._db.execute(f"DROP TABLE temp.{table}")
        self._changed |= bool(nodes or edges or changes.nodes_deleted or changes.edges_deleted)
        return changes

    def revise(self, ids: Sequence[str], hubs: Sequence[str], revision: Revision) -> Changes:
        rows = self._where("SELECT id, body FROM nodes WHERE id IN LIST", [*ids, *hubs])
        edges = f"SELECT {ID}, type, src, dst, properties FROM edges WHERE"
        around = self._where(f"{edges} src IN LIST UNION {edges} dst IN LIST", ids, ids)
        return self.write(revision({row[0]: parse_node(*row) for row in rows}, [*map(read_edge, around)]))

    def _where(self, sql: str, *lists: Iterable[str]) -> list[Any]:
        """Each LIST in `sql` is one of the lists."""
        return self._db.execute(
            sql.replace("LIST", "(SELECT value FROM json_each(?))"), [*map(layout.id_list, lists)]
        ).fetchall()

    def _delete(self, batch: Batch) -> Changes:
        execute, doomed = self._db.execute, batch.delete_nodes
        execute("""CREATE TEMP TABLE removed (
            src TEXT, type TEXT, dst TEXT, own_id TEXT, PRIMARY KEY (src, type, dst, own_id)) WITHOUT ROWID""")
        named = [edge_key(*row[:4]) for row in rows_by_id(self._db, batch.delete_edges)]
        self._db.executemany("INSERT INTO removed VALUES (?, ?, ?, ?)", named)
        for end in ("src", "dst"):
            self._where(
                f"INSERT OR IGNORE INTO removed SELECT src, type, dst, own_id FROM edges WHERE {end} IN LIST", doomed
            )
        execute("DELETE FROM edges WHERE (src, type, dst, own_id) IN (SELECT * FROM removed)")
        execute(f"DELETE FROM examples WHERE (type, edge) IN (SELECT type, {ID} FROM removed)")
        edges = count_edges(self._db, "removed", -1)
        for table in ("removed", "ends"):
            execute(f"DROP TABLE temp.{table}")
        nodes = self._where("DELETE FROM nodes WHERE id IN LIST RETURNING *", doomed)
        for key, node_id, body in nodes:
            self._index.remove(key, parse_node(node_id, body))
        return Changes(nodes_deleted=len(nodes), edges_deleted=edges)

    def finish(self) -> None:
        self._index.finish()
        if self._changed:
            layout.write_meta(self._db, "revision", uuid.uuid4().hex)

    def _add_nodes(self, staging: Staging, last_key: int) -> int:
        added = self._db.execute("INSERT OR IGNORE INTO nodes (id, body) SELECT * FROM new_nodes ORDER BY id, rowid")
        if added.rowcount < staging.nodes:
            staged = self._db.execute("SELECT * FROM new_nodes WHERE body IS NOT NULL ORDER BY id, rowid")
            for node_id, rows in groupby(staged, lambda row: row[0]):
                key, _, old_body = self._db.execute("SELECT * FROM nodes WHERE id = ?", [node_id]).fetchone()
                merged = reduce(merge_nodes, (parse_node(*row) for row in rows), parse_node(node_id, old_body))
                if (new_body := layout.node_body(merged)) != old_body:
                    check(merged)
                    self._db.execute("UPDATE nodes SET body = ? WHERE key = ?", [new_body, key])
                    self._changed = True
                    if key <= last_key:
                        self._index.remove(key, parse_node(node_id, old_body))
                        self._index.add([(key, node_id, new_body)])
        return added.rowcount

    def _add_edges(self, staging: Staging) -> int:
        execute = self._db.execute
        # Building the index afterwards is much faster than growing it.
        bulk = not execute("SELECT 1 FROM edges").fetchone()
        if bulk:
            execute("DROP INDEX edges_in")
        else:
            execute("CREATE TEMP TABLE added (type TEXT, src TEXT, dst TEXT)")
            execute("""CREATE TEMP TRIGGER adding AFTER INSERT ON main.edges
                       BEGIN INSERT INTO added VALUES (new.type, new.src, new.dst); END""")
        self._changed |= merge_edges(self._db, staging.plain)
        if bulk:
            execute(layout.EDGES_IN)
        added = count_edges(self._db, "edges" if bulk else "added", 1)
        execute("DROP TRIGGER IF EXISTS temp.adding")
        execute("DROP TABLE IF EXISTS temp.added")
        sampled = [edge_id for edge_ids in staging.examples.values() for edge_id in edge_ids]
        types = {row[0]: row[1] for row in rows_by_id(self._db, sampled)}
        self._offer_examples((types[edge_id], edge_id) for edge_id in sampled)
        return added

    def _offer_examples(self, types_and_ids: Iterable[tuple[str, str]]) -> None:
        self._db.executemany(
            f"""INSERT OR IGNORE INTO examples SELECT :type, :edge
                WHERE (SELECT count(*) FROM examples WHERE type = :type) < {EXAMPLES_PER_TYPE}""",
            [{"type": relation, "edge": edge_id} for relation, edge_id in types_and_ids],
        )
