import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from graph_service import Batch, Naming, StoreSettings
from graph_service.stores.registry import open_store
from graph_service.stores.sqlite.loading import load_sqlite
from jev_graph import Node
from tests.support.analyst_queries import AnalystQueries
from tests.support.graphs import store
from tests.support.random_queries import assert_well_covered, compare_with_reference, random_graph

LEFT_TO_THE_REFERENCE = {"shortest_paths", "start_ids", "end_ids", "directed", "repeat", "most"}


@pytest.mark.parametrize("seeds", [range(3), pytest.param(range(3, 10), marks=pytest.mark.slow)])
async def test_random_queries_give_the_references_table(seeds):
    outcomes = Counter()
    for seed in seeds:
        opened = store(*random_graph(seed))
        outcomes += await compare_with_reference(opened, seed, 60)
        await opened.close()
    assert_well_covered(outcomes, pushed=0.8)


@pytest.mark.parametrize("seeds", [range(2), pytest.param(range(2, 14), marks=pytest.mark.slow)])
async def test_random_analyses_give_the_references_table(seeds):
    outcomes = Counter()
    for seed in seeds:
        opened = store(*random_graph(seed))
        outcomes += await compare_with_reference(opened, seed, 50, AnalystQueries)
        await opened.close()
    assert_well_covered(outcomes, pushed=0.75)
    never_pushed = {
        part for part, *_ in (key for key in outcomes if isinstance(key, tuple)) if not outcomes[part, True]
    }
    assert len(seeds) < 10 or never_pushed <= LEFT_TO_THE_REFERENCE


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
