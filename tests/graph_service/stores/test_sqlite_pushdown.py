import sqlite3
from collections import Counter
from contextlib import closing

from graph_service import Batch, Naming, StoreSettings
from graph_service.stores.registry import open_store
from graph_service.stores.sqlite.loading import load_sqlite
from jev_graph import Node
from tests.support.analyst_queries import AnalystQueries
from tests.support.graphs import store
from tests.support.random_queries import assert_well_covered, compare_with_reference, random_graph


async def test_random_queries_give_the_references_table():
    outcomes = Counter()
    for seed in range(10):
        opened = store(*random_graph(seed))
        outcomes += await compare_with_reference(opened, seed, 60)
        await opened.close()
    assert_well_covered(outcomes, pushed=0.8)


async def test_random_analyses_give_the_references_table():
    outcomes = Counter()
    for seed in range(6):
        opened = store(*random_graph(seed))
        outcomes += await compare_with_reference(opened, seed, 50, AnalystQueries)
        await opened.close()
    assert_well_covered(outcomes, pushed=0.4)


def version_one(path):
    load_sqlite(path, lambda: random_graph(99), Naming())
    with closing(sqlite3.connect(path)) as db:
        db.executescript("DROP TABLE labelled; PRAGMA user_version = 1")
    return path


async def test_a_version_1_store_answers_and_is_left_as_it_was(tmp_path):
    path = version_one(tmp_path / "g.db")
    before, opened = path.read_bytes(), open_store(StoreSettings(source=str(path)))
    assert_well_covered(await compare_with_reference(opened, 99, 60), pushed=0.8)
    await opened.close()
    assert path.read_bytes() == before


async def test_a_version_1_store_is_migrated_for_writing_and_its_labels_follow_the_writes(tmp_path):
    opened = open_store(StoreSettings(source=str(version_one(tmp_path / "g.db")), writable=True))
    await opened.write(Batch([Node("n0", ("B",)), Node("new", ("A",))], delete_nodes=["n1"]))
    assert_well_covered(await compare_with_reference(opened, 98, 60), pushed=0.8)
    await opened.close()
    with closing(sqlite3.connect(tmp_path / "g.db")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (3,)
