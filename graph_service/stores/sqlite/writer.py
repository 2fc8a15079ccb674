"""Changes a SQLite store, keeping its counts and indexes in step."""

import json
import sqlite3
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import groupby, pairwise
from typing import Any

from graph_service.batch import Batch, Changes
from graph_service.naming import Naming, name_keys
from graph_service.records import LISTED_BARE_NODES, Record, Tally, check, merge_nodes
from graph_service.stores.sqlite import layout
from graph_service.stores.sqlite.staging import EXAMPLES_PER_TYPE, Staging
from jev_graph import Edge, Node
from service_runtime.text import is_unspaced, search_terms, words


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
        layout.check_format(connection, name)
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
        self._naming = Naming.model_validate(layout.read_meta(connection, "naming"))
        self._labels: Counter[str] = Counter()
        self._changed = False

    def upsert(self, records: Iterable[Record]) -> Tally:
        """Adds checked records, merging each with the one that has its id."""
        staging = Staging(self._db)
        staging.fill(records)
        tally = Tally(staging.nodes, staging.edges.total())
        last_key = self._db.execute("SELECT coalesce(max(key), 0) FROM nodes").fetchone()[0]
        tally.nodes_added = self._add_nodes(staging, last_key)
        tally.edges_added = self._add_edges(staging)
        tally.bare_nodes = self._db.execute("INSERT OR IGNORE INTO nodes (id) SELECT node FROM new_degrees").rowcount
        bare = self._db.execute(
            f"SELECT id FROM nodes ORDER BY key DESC LIMIT {min(tally.bare_nodes, LISTED_BARE_NODES)}"
        )
        tally.some_bare_nodes = sorted(node_id for (node_id,) in bare)
        self._index(self._db.execute("SELECT * FROM nodes WHERE key > ?", [last_key]))
        glosses = layout.read_meta(self._db, "glosses") or {}
        if not staging.glosses.items() <= glosses.items():
            layout.write_meta(self._db, "glosses", {**glosses, **staging.glosses})
            self._changed = True
        self._changed |= bool(tally.nodes_added or tally.edges_added)
        self._db.execute("DROP TABLE temp.new_degrees")
        staging.drop()
        return tally

    def rename(self, naming: Naming) -> None:
        """Indexes every node again, if the store was made with other naming."""
        if naming != self._naming:
            self._naming, self._changed = naming, True
            layout.write_meta(self._db, "naming", naming.model_dump())
            for table in ("names", "search", "labels"):
                self._db.execute(f"DELETE FROM {table}")
            self._index(self._db.execute("SELECT * FROM nodes"))

    def write(self, batch: Batch) -> Changes:
        changes = self._delete(batch) if batch.delete_nodes or batch.delete_edges else Changes()
        rows = {row[1]: row for row in self._where("SELECT * FROM nodes WHERE id IN LIST", batch.node_ids())}
        nodes = batch.merged_nodes({node_id: _parse(node_id, body) for _, node_id, body in rows.values()})
        for node in nodes:
            if node.id in rows:
                self._unindex(rows[node.id][0], _parse(node.id, rows[node.id][2]))
            upsert = (
                "INSERT INTO nodes (id, body) VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body RETURNING *"
            )
            self._index(self._db.execute(upsert, [node.id, layout.node_body(node)]).fetchall())
        found = self._where("SELECT * FROM edges WHERE id IN LIST", batch.edge_ids())
        stored = {row[0]: Edge(row[0], row[1], row[2], row[3], json.loads(row[4] or "{}")) for row in found}
        edges = batch.merged_edges(stored)
        values = [(e.id, e.type, e.src, e.dst, layout.to_json(e.properties) if e.properties else None) for e in edges]
        self._db.executemany("REPLACE INTO edges VALUES (?, ?, ?, ?, ?)", values)
        new = [edge.id for edge in edges if edge.id not in stored]
        self._where("CREATE TEMP TABLE added AS SELECT type, src, dst FROM edges WHERE id IN LIST", new)
        changes.nodes_added, changes.edges_added = sum(n.id not in rows for n in nodes), self._count_edges("added", 1)
        self._offer_examples(new)
        for table in ("added", "new_degrees"):
            self._db.execute(f"DROP TABLE temp.{table}")
        self._changed |= bool(nodes or edges or changes.nodes_deleted or changes.edges_deleted)
        return changes

    def _where(self, sql: str, *lists: Iterable[str]) -> list[Any]:
        """Each LIST in `sql` is one of the lists."""
        return self._db.execute(
            sql.replace("LIST", "(SELECT value FROM json_each(?))"), [*map(layout.id_list, lists)]
        ).fetchall()

    def _delete(self, batch: Batch) -> Changes:
        execute, doomed = self._db.execute, batch.delete_nodes
        self._where(
            """CREATE TEMP TABLE removed AS
               SELECT id, type, src, dst FROM edges WHERE id IN LIST OR src IN LIST OR dst IN LIST""",
            batch.delete_edges,
            doomed,
            doomed,
        )
        edges = self._count_edges("removed", -1)
        execute("DELETE FROM edges WHERE id IN (SELECT id FROM removed)")
        execute("DELETE FROM examples WHERE (type, edge) IN (SELECT type, id FROM removed)")
        execute("DELETE FROM degrees WHERE node IN (SELECT node FROM new_degrees) AND count = 0")
        execute("DELETE FROM relations WHERE count = 0")
        for table in ("removed", "new_degrees"):
            execute(f"DROP TABLE temp.{table}")
        nodes = self._where("DELETE FROM nodes WHERE id IN LIST RETURNING *", doomed)
        for key, node_id, body in nodes:
            self._unindex(key, _parse(node_id, body))
        return Changes(nodes_deleted=len(nodes), edges_deleted=edges)

    def finish(self) -> None:
        self._db.executemany(
            "INSERT INTO labels VALUES (?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(label, count) for label, count in self._labels.items() if count],
        )
        self._db.execute("DELETE FROM labels WHERE count = 0")
        if self._changed:
            layout.write_meta(self._db, "revision", uuid.uuid4().hex)

    def _add_nodes(self, staging: Staging, last_key: int) -> int:
        added = self._db.execute("INSERT OR IGNORE INTO nodes (id, body) SELECT * FROM new_nodes ORDER BY id, rowid")
        if added.rowcount < staging.nodes:
            staged = self._db.execute("SELECT * FROM new_nodes WHERE body IS NOT NULL ORDER BY id, rowid")
            for node_id, rows in groupby(staged, lambda row: row[0]):
                key, _, old_body = self._db.execute("SELECT * FROM nodes WHERE id = ?", [node_id]).fetchone()
                merged = reduce(merge_nodes, (_parse(*row) for row in rows), _parse(node_id, old_body))
                if (new_body := layout.node_body(merged)) != old_body:
                    check(merged)
                    self._db.execute("UPDATE nodes SET body = ? WHERE key = ?", [new_body, key])
                    self._changed = True
                    if key <= last_key:
                        self._unindex(key, _parse(node_id, old_body))
                        self._index([(key, node_id, new_body)])
        return added.rowcount

    def _add_edges(self, staging: Staging) -> int:
        execute = self._db.execute
        # Building the indexes afterwards is much faster than growing them.
        bulk = not execute("SELECT 1 FROM edges").fetchone()
        if bulk:
            for index in layout.EDGE_INDEXES:
                execute(f"DROP INDEX {index}")
        else:
            execute("CREATE TEMP TABLE added (type TEXT, src TEXT, dst TEXT)")
            execute("""CREATE TEMP TRIGGER adding AFTER INSERT ON main.edges
                       BEGIN INSERT INTO added VALUES (new.type, new.src, new.dst); END""")
        inserted = execute("""INSERT OR IGNORE INTO edges
                              SELECT id, type, src, dst, properties FROM new_edges ORDER BY id, derived, rowid""")
        if inserted.rowcount < staging.edges.total():
            for row in staging.disputed_edges():
                upsert = """INSERT INTO edges VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
                            SET properties = excluded.properties WHERE properties IS NOT excluded.properties"""
                self._changed |= bool(execute(upsert, row).rowcount)
        if bulk:
            for statement in layout.EDGE_INDEXES.values():
                execute(statement)
        added = self._count_edges("edges" if bulk else "added", 1)
        execute("DROP TRIGGER IF EXISTS temp.adding")
        execute("DROP TABLE IF EXISTS temp.added")
        self._offer_examples(edge_id for edge_ids in staging.examples.values() for edge_id in edge_ids)
        return added

    def _offer_examples(self, edge_ids: Iterable[str]) -> None:
        self._db.executemany(
            f"""INSERT OR IGNORE INTO examples SELECT type, id FROM edges WHERE id = ?
                AND (SELECT count(*) FROM examples WHERE examples.type = edges.type) < {EXAMPLES_PER_TYPE}""",
            [(edge_id,) for edge_id in edge_ids],
        )

    def _count_edges(self, table: str, sign: int) -> int:
        """Adds the edges in `table` to the counts, or takes them off, and leaves the change in temp.new_degrees."""
        execute = self._db.execute
        execute(f"""CREATE TEMP TABLE new_degrees AS
                    SELECT src AS node, type, 0 AS incoming, {sign} * count(*) AS count FROM {table} GROUP BY src, type
                    UNION ALL SELECT dst, type, 1, {sign} * count(*) FROM {table} GROUP BY dst, type""")
        add = "ON CONFLICT DO UPDATE SET count = count + excluded.count"
        execute(f"INSERT INTO degrees SELECT * FROM new_degrees WHERE true {add}")
        counts = execute("SELECT type, sum(count) FROM new_degrees WHERE incoming GROUP BY type").fetchall()
        self._db.executemany(f"INSERT INTO relations VALUES (?, ?) {add}", counts)
        return sign * sum(count for _, count in counts)

    def _index(self, rows: Iterable[tuple[int, str, str | None]]) -> None:
        for key, node_id, body in rows:
            node = self._naming.apply(_parse(node_id, body))
            if node.labels:
                self._labels.update(node.labels)
            names = [node.name, *node.aliases]
            self._db.executemany("INSERT OR IGNORE INTO names VALUES (?, ?)", [(name, key) for name in name_keys(node)])
            terms = _terms(names), _terms(self._naming.texts(node)) if body else ""
            self._db.execute("INSERT INTO search (rowid, names, text) VALUES (?, ?, ?)", [key, *terms])

    def _unindex(self, key: int, node: Node) -> None:
        self._naming.apply(node)
        self._labels.subtract(node.labels)
        names = [(name, key) for name in name_keys(node)]
        self._db.executemany("DELETE FROM names WHERE name = ? AND node = ?", names)
        self._db.execute("DELETE FROM search WHERE rowid = ?", [key])


def _parse(node_id: str, body: str | None) -> Node:
    return layout.read_node(node_id, json.loads(body) if body else None)


def _terms(texts: list[str]) -> str:
    terms = []
    for text in texts:
        folded = words(text)
        if text.isascii():
            terms += folded
        else:
            # With the last of each run alone, every unspaced character starts a term, and a prefix finds it.
            lasts = (one for one, other in pairwise([*folded, ""]) if is_unspaced(one) and not is_unspaced(other))
            terms += dict.fromkeys([*search_terms(folded), *lasts])
    return " ".join(terms)
