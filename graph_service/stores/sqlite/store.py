"""GraphStore on SQLite.

Each statement returns one row of JSON. Python's sqlite3 gives up the interpreter lock for every row, and
winning it back from a busy event loop would cost more than the query.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from graph_service.query.tree import Query
from graph_service.stores import EdgeRead, Outline, RelationOutline, Search
from graph_service.stores.batch import Batch, Changes, Revision
from graph_service.stores.filtering import NodeFilter
from graph_service.stores.naming import Naming
from graph_service.stores.records import Record
from graph_service.stores.sqlite import layout
from graph_service.stores.sqlite.counts import AT_NODES
from graph_service.stores.sqlite.edge_ids import ID, read_edge, rows_by_id
from graph_service.stores.sqlite.filtering import Condition
from graph_service.stores.sqlite.layout import id_list, to_json
from graph_service.stores.sqlite.pool import BUSY_SECONDS, ConnectionPool
from graph_service.stores.sqlite.search import matching_keys
from graph_service.stores.sqlite.writer import writing
from jev_graph import Edge, FailedPreconditionError, Node, Step, Value
from service_runtime.language.text import name_key

_THREADS = 4
MOST_NAMESAKES = 50
# A statement costs about as much as looking up this many ids.
_IDS_A_STATEMENT = 5
_FEW_TERMS = 16
_MOST_STRANGERS = 2_000
_NODES = "SELECT json_group_array(json_array(id, json(body))) FROM "


def connect(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.resolve().as_uri()}?mode={mode}"
    return sqlite3.connect(uri, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)


def _query(connection: sqlite3.Connection, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> Any:
    return json.loads(connection.execute(sql, parameters).fetchone()[0])


def _counts(rows: list[Any]) -> dict[str, dict[Step, int]]:
    counts: dict[str, dict[Step, int]] = {}
    steps: dict[tuple[str, int], Step] = {}
    for node, relation, incoming, count in rows:
        step = steps.get((relation, incoming))
        if step is None:
            step = steps[relation, incoming] = Step(relation, "in" if incoming else "out")
        counts.setdefault(node, {})[step] = count
    return counts


def leave_wal(connection: sqlite3.Connection) -> None:
    """A WAL database does not open on a read-only mount. If another process has it open, that one does this later."""
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA busy_timeout = 0")
        connection.execute("PRAGMA journal_mode = DELETE")


class SqliteStore:
    """`writer` is the one connection that writes, if any does."""

    def __init__(
        self,
        pool: ConnectionPool,
        naming: Naming,
        writer: ConnectionPool | None = None,
        version: int = layout.FORMAT_VERSION,
    ) -> None:
        self._has_labelled = version >= 2
        self._pool = pool
        self._writer = writer
        self.naming = naming
        self._known_strangers = "", set[str]()

    @classmethod
    def open(cls, path: Path, writable: bool = False, wanted: Naming | None = None) -> Self:
        # Never opened read-only: a reader may have to roll back what a killed writer left. SQLite itself
        # falls back to read-only where the file is.
        try:
            with closing(connect(path, "rw")) as connection:
                version = layout.check_format(connection, str(path))
                naming = Naming.model_validate(layout.read_meta(connection, "naming"))
                if wanted and wanted.model_fields_set and wanted != naming:
                    message = f"{path} was indexed with other store.naming: run load on it with this configuration"
                    raise FailedPreconditionError("INVALID_CONFIG", message)
                if writable:
                    connection.execute("PRAGMA journal_mode = WAL")
                if writable and version < layout.FORMAT_VERSION:
                    with writing(connection, str(path), naming):
                        version = layout.FORMAT_VERSION
            # All are opened now, so that they go on reading this file if a newer index replaces it.
            readers = ConnectionPool([connect(path, "rw") for _ in range(_THREADS)])
            return cls(readers, naming, ConnectionPool([connect(path, "rw")]) if writable else None, version)
        except sqlite3.DatabaseError as error:
            raise FailedPreconditionError("STORE_UNREADABLE", f"cannot open the store {path}: {error}") from None

    @classmethod
    def in_memory(cls, records: Iterable[Record], naming: Naming) -> Self:
        connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        with writing(connection, "the store in memory", naming) as writer:
            writer.upsert(records)
        return cls(ConnectionPool([connection]), naming)

    async def write(self, batch: Batch) -> Changes:
        def apply(db: sqlite3.Connection) -> Changes:
            with writing(db, "the store", self.naming) as writer:
                return writer.write(batch)

        return await (self._writer or self._pool).run(apply)

    async def revise(self, ids: Sequence[str], hubs: Sequence[str], revision: Revision) -> Changes:
        def apply(db: sqlite3.Connection) -> Changes:
            with writing(db, "the store", self.naming) as writer:
                return writer.revise(ids, hubs, revision)

        return await (self._writer or self._pool).run(apply)

    async def scrub(self) -> None:
        """What was deleted lingers in the text index, in free pages and in the log."""

        def rewrite(db: sqlite3.Connection) -> None:
            db.execute("INSERT INTO search (search) VALUES ('rebuild')")
            db.execute("VACUUM")
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another process is reading it, so its log could not be emptied")

        await (self._writer or self._pool).run(rewrite)

    async def revision(self) -> str:
        return str(await self._pool.read(lambda db: layout.read_meta(db, "revision")))

    async def outline(self) -> Outline:
        def read(db: sqlite3.Connection) -> Outline:
            examples: defaultdict[str, list[Edge]] = defaultdict(list)
            for row in sorted(rows_by_id(db, _query(db, "SELECT json_group_array(edge) FROM examples"))):
                examples[row[1]].append(read_edge(row))
            counts = _query(db, "SELECT json_group_object(type, count) FROM relations")
            relations = {name: RelationOutline(count, examples[name]) for name, count in counts.items()}
            labels = _query(db, "SELECT json_group_object(label, count) FROM labels")
            return Outline(labels, relations, layout.read_meta(db, "glosses") or {})

        return await self._pool.read(read)

    def _named(self, rows: list[Any]) -> list[Node]:
        return [self.naming.apply(layout.read_node(node_id, body)) for node_id, body in rows]

    async def get_nodes(self, ids: Sequence[str]) -> dict[str, Node]:
        sql = _NODES + "nodes WHERE id IN (SELECT value FROM json_each(?))"
        nodes = await self._pool.read(lambda db: self._named(_query(db, sql, [id_list(ids)])), len(ids))
        return {node.id: node for node in nodes}

    async def list_nodes(self, after: str, limit: int) -> list[Node]:
        sql = _NODES + "(SELECT id, body FROM nodes WHERE id > ? ORDER BY id LIMIT ?)"
        return await self._pool.read(lambda db: self._named(_query(db, sql, [after, limit])), limit)

    async def count_relations(self, ids: Sequence[str]) -> dict[str, dict[Step, int]]:
        return await self._pool.read(lambda db: _counts(_query(db, AT_NODES, [id_list(ids)])), len(ids))

    async def count_passing(self, ids: Sequence[str], allowed: NodeFilter) -> dict[str, dict[Step, int]]:
        passes = Condition(allowed)
        ways = (
            f"""SELECT e.{near} AS node, e.type, {incoming} AS incoming, count(*) AS count
                FROM edges e {layout.BY_DIRECTION["in" if incoming else "out"]} WHERE e.{near} IN starts
                AND EXISTS (SELECT 1 FROM nodes n WHERE n.id = e.{far} AND {passes.sql}) GROUP BY 1, 2"""
            for incoming, (near, far) in enumerate((("src", "dst"), ("dst", "src")))
        )
        sql = f"""WITH starts AS MATERIALIZED (
                      SELECT id FROM nodes n WHERE id IN (SELECT value FROM json_each(:ids)) AND {passes.sql})
                  SELECT json_group_array(json_array(node, type, incoming, count)) FROM ({" UNION ALL ".join(ways)})"""
        parameters = {"ids": id_list(ids), **passes.parameters}
        return await self._pool.read(lambda db: _counts(_query(db, sql, parameters)), len(ids))

    async def read_edges(self, reads: Sequence[EdgeRead], neighbors: NodeFilter) -> list[list[Edge]]:
        size = sum(len(read.node_ids) + _IDS_A_STATEMENT for read in reads)
        return await self._pool.read(lambda db: [_read_edges(db, read, neighbors) for read in reads], size)

    async def passing(self, ids: Sequence[str], allowed: NodeFilter) -> list[str]:
        passes = Condition(allowed)
        sql = (
            f"SELECT json_group_array(id) FROM nodes n WHERE id IN (SELECT value FROM json_each(:ids)) AND {passes.sql}"
        )
        return list(await self._pool.read(lambda db: _query(db, sql, {"ids": id_list(ids), **passes.parameters})))

    async def find_named(self, names: Sequence[str]) -> list[Node]:
        return await self.find_passing(names, NodeFilter())

    async def find_passing(self, names: Sequence[str], allowed: NodeFilter) -> list[Node]:
        passes = Condition(allowed)
        kept = f"AND EXISTS (SELECT 1 FROM nodes n WHERE n.key = node AND {passes.sql})" if allowed else ""
        sql = f"""{_NODES} nodes WHERE key IN (
                      SELECT found.value FROM json_each(:names) wanted, json_each((SELECT json_group_array(node) FROM (
                          SELECT node FROM names WHERE name = wanted.value {kept} LIMIT {MOST_NAMESAKES}))) found)"""

        def read(db: sqlite3.Connection) -> list[Node]:
            return self._named(_query(db, sql, {"names": to_json([*map(name_key, names)]), **passes.parameters}))

        return await self._pool.read(read, len(names))

    async def search(self, search: Search) -> list[Node]:
        sql = _NODES + "(SELECT nodes.id, body FROM json_each(?) j CROSS JOIN nodes ON nodes.key = j.value)"
        # A scope may refuse thousands of matches one by one, and a typo has hundreds of spellings to look for.
        # Either would only use up a quick try, as would the statements for many terms.
        is_scoped = any(scope.node_id for scope in search.allowed.scopes)
        strangers = await self._strangers() if search.fuzzy else set()
        search = replace(search, fuzzy=[word for word in search.fuzzy if is_scoped or word not in strangers])
        is_slow = search.fuzzy or is_scoped or len(search.terms) > _FEW_TERMS
        run = self._pool.run if is_slow else self._pool.read
        return self._named(await run(lambda db: _query(db, sql, [to_json(matching_keys(db, search, strangers))])))

    async def _strangers(self) -> set[str]:
        """Questions repeat their everyday words, and each takes a millisecond to find like no name."""
        revision, (seen_at, words) = await self.revision(), self._known_strangers
        if revision != seen_at or len(words) > _MOST_STRANGERS:
            self._known_strangers = revision, set()
        return self._known_strangers[1]

    async def sample_nodes(self, label: str, limit: int) -> list[Node]:
        if self._has_labelled:
            # A multiplicative hash spreads the choice, and keeps it the same from one run to the next.
            chosen = """key IN (SELECT key FROM labelled WHERE label = :label AND key * 2654435761 % 4294967296
                                < 4294967296.0 * :limit / (SELECT count FROM labels WHERE label = :label))"""
        else:
            chosen = """key IN (SELECT n.key FROM nodes n, json_each(n.body, '$[0]') label
                                WHERE label.value = :label LIMIT :limit)"""
        sql = f"{_NODES} nodes WHERE {chosen}"
        return await self._pool.run(lambda db: self._named(_query(db, sql, {"label": label, "limit": limit})))

    async def push_down(self, query: Query, most: int) -> list[list[Value]] | None:
        # SQLAlchemy takes a while to import, and walking a graph needs none of it.
        from graph_service.stores.sqlite.pushdown import prepare

        if (run := prepare(query, most, self._has_labelled)) is None:
            return None
        return await self._pool.read(lambda db: run(db, self.naming))

    async def statement(self, query: Query, most: int | None, headings: Sequence[str] | None) -> str | None:
        from graph_service.stores.sqlite.pushdown import shown

        return await self._pool.read(lambda db: shown(db, query, most, headings, self._has_labelled, self.naming))

    async def close(self) -> None:
        await self._pool.close()
        if self._writer:
            await self._writer.run(leave_wal)
            await self._writer.close()


def _read_edges(db: sqlite3.Connection, read: EdgeRead, neighbors: NodeFilter) -> list[Edge]:
    relation, direction = read.step
    near, far = ("src", "dst") if direction == "out" else ("dst", "src")
    conditions = [f"e.{near} = j.value", "e.type = :type"]
    parameters = {"nodes": id_list(read.node_ids), "type": relation, "limit": read.limit}
    if read.after:
        conditions.append(f"e.{far} >= :after_node AND (e.{far}, edge_id) > (:after_node, :after_edge)")
        parameters.update(after_node=read.after[0], after_edge=read.after[1])
    if read.among:
        conditions.append(f"e.{far} IN (SELECT value FROM json_each(:among))")
        parameters["among"] = id_list(read.among)
    if neighbors:
        passes = Condition(neighbors)
        conditions.append(f"EXISTS (SELECT 1 FROM nodes n WHERE n.id = e.{far} AND {passes.sql})")
        parameters |= passes.parameters
    sql = f"""SELECT json_group_array(json((
                  SELECT json_group_array(json_array(edge_id, src, dst, json(properties))) FROM (
                      SELECT {ID} AS edge_id, * FROM edges e {layout.BY_DIRECTION[direction]}
                      WHERE {" AND ".join(conditions)} ORDER BY e.{far}, edge_id LIMIT :limit))))
              FROM json_each(:nodes) j"""
    return [
        Edge(edge_id, relation, src, dst, properties or {})
        for edges in _query(db, sql, parameters)
        for edge_id, src, dst, properties in edges
    ]
