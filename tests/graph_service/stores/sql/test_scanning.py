"""What a store spares a database that scans, shown on SQLite, which needs no cluster."""

import sqlalchemy as sa

from graph_service.conformance.queries import Asker
from graph_service.query import proofs
from jev_graph.query import count, match, node
from tests.support.sql_servers import sqlite_sample


async def test_a_large_table_with_no_key_gives_its_answer_with_no_proof(tmp_path, opened, monkeypatch):
    tables = {"visits": ("page text", [("a",), ("a",)]), "pages": ("id integer PRIMARY KEY", [(1,), (2,)])}
    ask = await Asker.of(store := opened(sqlite_sample(tmp_path / "db").fill(tables), infer_keys=False))
    monkeypatch.setattr(proofs, "_MOST_HASHED_ROWS", 1)
    store.scans = True
    visits, pages = [await ask.table(match(node(name)).returns(count()), proofs=3) for name in tables]
    assert (visits.rows, visits.proofs) == ([[2]], [proofs.Proof(complete=False)])
    assert "'visits' is large and has no key" in visits.warnings[0]
    assert (len(pages.proofs[0].nodes), pages.warnings) == (2, ())


async def test_words_of_the_schema_are_not_scanned_for_as_names(tmp_path, opened, monkeypatch):
    tables = {"shops": ("id integer PRIMARY KEY, name text", [(1, "Ash"), (2, "Birch"), (3, "Cedar")])}
    store, sent = opened(sqlite_sample(tmp_path / "db").fill(tables), max_indexed_rows=1), []
    assert [each.id for each in await store.find_named(["Ash"])] == ["shops:1"]
    monkeypatch.setattr(store._database.backend, "scans", True)
    sa.event.listen(store._database._engine, "before_cursor_execute", lambda *given: sent.append(given[2]))
    assert (await store.find_named(["how many shops", "ShopNames"]), sent) == ([], [])
    assert [each.id for each in await store.find_named(["shops", "cedar"])] == ["shops:3"]
