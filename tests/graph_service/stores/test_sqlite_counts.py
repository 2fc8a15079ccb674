"""Ids and counts, which the SQLite store keeps in two ways each, under random loads and writes."""

from collections import Counter
from random import Random

import pytest

from graph_service import EdgeRead, Naming, NodeFilter
from graph_service.stores.batch import Batch
from graph_service.stores.records import BadRecordError
from graph_service.stores.sqlite.loading import load_sqlite
from graph_service.stores.sqlite.store import SqliteStore
from jev_graph import Edge, Step

NODES = ["hub", "a:b", "c#1", "http://x/a#b", "//d", *map(str, range(60))]
STEPS = [Step(relation, direction) for relation in "rs" for direction in ("in", "out")]


async def all_edges(store, steps):
    found = await store.read_edges([EdgeRead(NODES, step, 1_000) for step in steps], NodeFilter())
    return [edge for edges in found for edge in edges]


@pytest.mark.parametrize("seed", range(4))
async def test_counts_match_the_edges_as_a_hub_grows_and_shrinks(tmp_path, seed):
    random, path, edges = Random(seed), tmp_path / "g.db", []

    def some():
        pairs = (random.sample(["hub", random.choice(NODES)], 2) for _ in range(random.randrange(1, 70)))
        return [Edge("", random.choice("rs"), *pair, random.choice([{}, {}, {"n": 1}])) for pair in pairs]

    load_sqlite(path, some, Naming())
    store = SqliteStore.open(path, writable=True)
    for _ in range(12):
        match random.randrange(3):
            case 0:
                load_sqlite(path, some, Naming())
            case 1:
                await store.write(Batch(edges=some()))
            case 2:
                doomed = [edge.id for edge in edges if random.random() < 0.7]
                await store.write(Batch(delete_edges=doomed, delete_nodes=[random.choice(NODES)]))
                assert not {edge.id for edge in await all_edges(store, STEPS)} & {*doomed}
        edges = await all_edges(store, STEPS[1::2])
        expected = Counter((e.ends(way)[0], Step(e.type, way)) for e in edges for way in ("in", "out"))
        counts = await store.count_relations(NODES)
        assert {(node, step): n for node in counts for step, n in counts[node].items()} == expected
        assert len({edge.id for edge in edges}) == len(edges)
        relations = (await store.outline()).relations
        assert {name: relation.count for name, relation in relations.items()} == Counter(e.type for e in edges)
    await store.close()


async def test_an_id_that_spells_out_another_edge_keeps_to_one_edge(tmp_path):
    claimant, spelt = Edge("edge:r:1:2", "r", "3", "4"), Edge("", "r", "1", "2")
    for name, loads in {"together": [[spelt, claimant]], "apart": [[claimant], [spelt], [spelt]]}.items():
        for records in loads:
            load_sqlite(tmp_path / name, records.copy, Naming())
        store = SqliteStore.open(tmp_path / name)
        ids = sorted((edge.src, edge.id[:11]) for edge in await all_edges(store, STEPS[1::2]))
        assert ids == [("1", "edge:r:1:2#"), ("3", "edge:r:1:2")]
        await store.close()
    load_sqlite(tmp_path / "late", [spelt].copy, Naming())
    with pytest.raises(BadRecordError, match="given to two edges"):
        load_sqlite(tmp_path / "late", [claimant].copy, Naming())
