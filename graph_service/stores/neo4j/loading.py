"""Loads records into Neo4j. A large load takes many transactions, so all is checked first, and a rerun finishes it."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from graph_service.settings import StoreSettings
from graph_service.stores.batch import Batch
from graph_service.stores.neo4j import setup
from graph_service.stores.neo4j.database import Database
from graph_service.stores.neo4j.encoding import KEY_LABEL
from graph_service.stores.neo4j.writer import apply_batch
from graph_service.stores.records import BadRecordError, Record, Tally, id_clash
from graph_service.stores.sqlite import layout
from graph_service.stores.sqlite.edge_ids import ID, read_edge, rows_by_id
from graph_service.stores.sqlite.loading import build
from jev_graph import Edge

_BATCH = 5_000


async def load_neo4j(settings: StoreSettings, records: Iterable[Record], progress: Callable[[str, int], None]) -> Tally:
    database = Database(settings)
    try:
        # Before reading anything, find out whether the database can be reached.
        await database.read("RETURN 1")
        with tempfile.TemporaryDirectory() as scratch:
            tally = build(Path(scratch, "checked"), records, settings.naming)
            with closing(sqlite3.connect(Path(scratch, "checked"))) as checked:
                await _check_ids(database, checked)
                await setup.make_keyed(database)
                await _copy(database, checked, tally, progress)
                if layout.read_meta(checked, "glosses"):
                    tally.warnings.append("Neo4j does not hold glosses: put them under store.glosses")
        progress("Indexing", 0)
        await setup.make_index(database, settings.naming)
        return tally
    finally:
        await database.close()


async def _check_ids(database: Database, checked: sqlite3.Connection) -> None:
    async with database.session() as session:
        query = f"MATCH (a:{KEY_LABEL})-[r]->(b) WHERE r.id IS :: STRING NOT NULL RETURN r.id, type(r), a.id, b.id"
        result = await session.run(query)
        while stored := [Edge(*row) for row in await result.fetch(_BATCH)]:
            loaded = {row[0]: Edge(*row[:4]) for row in rows_by_id(checked, (edge.id for edge in stored))}
            for edge in stored:
                if loaded.get(edge.id, edge) != edge:
                    raise BadRecordError(id_clash(edge.id, edge, loaded[edge.id]))


async def _copy(
    database: Database, checked: sqlite3.Connection, tally: Tally, progress: Callable[[str, int], None]
) -> None:
    async def write(batch: Batch) -> tuple[int, int]:
        changes = await database.write(partial(apply_batch, batch=batch, checked=True))
        progress("Writing", len(batch.nodes) + len(batch.edges))
        return changes.nodes_added, changes.edges_added

    declared = tally.nodes_added
    stored = await database.read(f"MATCH (n:{KEY_LABEL}) WHERE n.id IN $ids RETURN n.id", ids=tally.some_bare_nodes)
    tally.some_bare_nodes = [node_id for node_id in tally.some_bare_nodes if [node_id] not in stored]
    tally.nodes_added = tally.edges_added = tally.bare_nodes = 0
    cursor = checked.execute("SELECT id, body FROM nodes WHERE key <= ?", [declared])
    while found := cursor.fetchmany(_BATCH):
        nodes = [layout.parse_node(node_id, body) for node_id, body in found]
        tally.nodes_added += (await write(Batch(nodes, keep_nulls=True)))[0]
    cursor = checked.execute(f"SELECT {ID}, type, src, dst, properties FROM edges")
    while found := cursor.fetchmany(_BATCH):
        bare, added = await write(Batch(edges=[*map(read_edge, found)], keep_nulls=True))
        tally.bare_nodes, tally.edges_added = tally.bare_nodes + bare, tally.edges_added + added
