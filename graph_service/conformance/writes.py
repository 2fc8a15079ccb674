"""What a writable store must do."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

from graph_service.stores import EdgeRead, GraphStore, Search, WritableStore
from graph_service.stores.batch import Batch, Changes
from graph_service.stores.filtering import NodeFilter
from graph_service.stores.records import BadRecordError
from jev_graph import Edge, Node, Step, Value


async def _write(store: GraphStore, *upserts: Node | Edge, **fields: Any) -> Changes:
    nodes, edges = [r for r in upserts if isinstance(r, Node)], [r for r in upserts if isinstance(r, Edge)]
    return await cast(WritableStore, store).write(Batch(nodes, edges, **fields))


async def _edges(store: GraphStore, node_ids: Sequence[str], relation: str) -> Sequence[Edge]:
    return (await store.read_edges([EdgeRead(node_ids, Step(relation, "out"), 99)], NodeFilter()))[0]


class WriteConformance:
    """These tests touch only records of their own, so they can share a store with the others."""

    async def test_a_write_is_visible_at_once_and_idempotent(self, store: GraphStore) -> None:
        upserts = Node("w1", ("New",), properties={"name": "Wilhelmina Quorn"}), Edge("", "wrote", "w1", "w2")
        before = await store.revision()
        assert await _write(store, *upserts) == Changes(nodes_added=2, edges_added=1)
        assert await store.revision() != before or not before
        assert await _write(store, *upserts) == Changes()
        assert [node.id for node in await store.find_named(["wilhelmina quorn"])] == ["w1"]
        assert [node.id for node in await store.search(Search(["quorn"], 5)) or ()] == ["w1"]
        assert await store.count_relations(["w2"]) == {"w2": {Step("wrote", "in"): 1}}
        outline = await store.outline()
        assert (outline.labels["New"], outline.relations["wrote"].count) == (1, 1)

    async def test_an_upsert_merges_keeps_and_removes(self, store: GraphStore) -> None:
        first: dict[str, Value] = {"name": "Former Zanzibar", "at": 1, "gone": 1, "n": 1}
        later: dict[str, Value] = {"name": "Later", "at": 2, "gone": None, "n": True}
        await _write(store, Node("m", ("A",), properties=first), Edge("", "merged", "m", "m", first))
        await _write(store, Node("m", ("B",), properties=later), Edge("", "merged", "m", "m", later), keep=["at"])
        node, (edge,) = (await store.get_nodes(["m"]))["m"], await _edges(store, ["m"], "merged")
        assert node.labels == ("A", "B")
        assert repr(node.properties) == repr(edge.properties) == repr({"at": 1, "n": True, "name": "Later"})
        assert list(await store.search(Search(["zanzibar"], 5)) or ()) == []

    async def test_a_failed_batch_changes_nothing(self, store: GraphStore) -> None:
        await _write(store, Edge("taken", "atomic", "t1", "t2"))
        with suppress(BadRecordError):
            await _write(store, Node("t3"), Edge("taken", "atomic", "t1", "t3"), delete_nodes=["bob"])
            raise AssertionError("one id was given to two edges")
        assert sorted(await store.get_nodes(["t3", "bob"])) == ["bob"]

    async def test_edges_that_derive_one_id_stay_apart(self, store: GraphStore) -> None:
        for _ in range(2):
            await _write(store, Edge("", "colon", "c:1", "2"))
            await _write(store, Edge("", "colon", "c", "1:2"))
        first, second = await _edges(store, ["c:1", "c"], "colon")
        assert first.id == "edge:colon:c:1:2" != second.id
        assert await _write(store, delete_edges=[second.id]) == Changes(edges_deleted=1)

    async def test_deleting_a_node_deletes_its_edges(self, store: GraphStore) -> None:
        edges = [Edge("", "doomed", *ends) for ends in (("d1", "d2"), ("d2", "d1"), ("d1", "d1"))]
        await _write(store, Node("d1", ("Doomed",), "Doomed Xylophone"), *edges, Edge("by id", "doomed", "d2", "d3"))
        for expected in (Changes(nodes_deleted=1, edges_deleted=4), Changes()):
            assert await _write(store, delete_nodes=["d1"], delete_edges=["by id"]) == expected
        assert not any((await store.count_relations(["d1", "d2", "d3"])).values())
        assert [
            *await store.find_named(["Doomed Xylophone"]),
            *(await store.search(Search(["xylophone"], 5)) or ()),
        ] == []
        outline = await store.outline()
        assert ("Doomed" in outline.labels, "doomed" in outline.relations) == (False, False)

    async def test_writers_at_once_leave_one_of_each(self, store: GraphStore) -> None:
        upserts = Node("r1"), Edge("", "raced", "r1", "r2"), Edge("", "raced", "r2", "r1")
        changes = await asyncio.gather(*(_write(store, *upserts) for _ in range(8)))
        assert (sum(c.nodes_added for c in changes), sum(c.edges_added for c in changes)) == (2, 2)
        assert len(await _edges(store, ["r1", "r2"], "raced")) == 2
