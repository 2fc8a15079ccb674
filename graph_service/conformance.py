"""What every GraphStore must do, as tests for pytest and pytest-asyncio.

Subclass `StoreConformance`, or `RdfConformance` for a store that has only triples, and provide a `store`
fixture that holds `records()`. Add `WriteConformance` for a writable one, and `ScopeConformance` for one with scopes.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

from graph_service.batch import Batch, Changes
from graph_service.records import BadRecordError
from graph_service.stores import EdgeRead, GraphStore, NodeFilter, Scope, ScopedStore, Search, WritableStore, all_nodes
from jev_graph import Edge, Node, Step, Value

__all__ = ["RdfConformance", "ScopeConformance", "StoreConformance", "WriteConformance", "records"]

_ODD = (
    'it\'s "quoted"',
    "`back`ticks` \\u0060 \\",
    "{braces} $param ?var }) DETACH DELETE n //",
    "a* OR b~2 AND NOT (c:d) NEAR/2 ^",
    "'; DROP TABLE nodes; -- %_",
    "line\nbreak\ttab",
    "007",
    "上海 Ünï 😀",
)
_HUB_SIZE = 1_200
_VALUES: dict[str, Value] = {"big": 2**63 - 1, "flag": True, "n": 1, "real": 1.5, "tags": ["a", "b"], "zip": "007"}
_NESTED: dict[str, Value] = {"id": "other", "map": {"a": [1, {}]}, "mixed": [1, "a", None], "none": None, "one": 1.0}
_OUT, _IN = Step("knows", "out"), Step("knows", "in")


def records(triples_only: bool = False) -> list[Node | Edge]:
    """The graph under test. For RDF, an id, type, label or key is the percent-encoded last part of an IRI."""
    found: list[Node | Edge] = [
        Node("ann", ("Admin", "Person"), properties={"name": "Ann Arbuthnot", "aliases": "Annie", **_VALUES}),
        Node("bob", ("Person",), properties={"name": "Bob Blackwood", "bio": "keeps marmalade bees"}),
        Node("cat", ("Pet",), properties={"name": "北京大学的猫"}),
        *(Edge("", "knows", src, dst) for src, dst in (("ann", "cat"), ("ann", "bob"), ("bob", "cat"), ("ann", "ann"))),
        *(Edge("", "holds", "hub", f"leaf{number:04}") for number in reversed(range(_HUB_SIZE))),
        *(Node(text, (text,), properties={"name": f"odd {text}", text: text}) for text in _ODD),
        *(Edge("", text, "odd", text) for text in _ODD),
    ]
    if not triples_only:
        found += [Edge(edge_id, "paid", "ann", "bob", {"amount": n}) for n, edge_id in enumerate(("p2", "p1", "p3"))]
        found += [Node("nested", name="Given Name", properties=_NESTED), Edge("e", "has", "nested", "bob", _NESTED)]
    return found


class _ReadConformance:
    def node_id(self, text: str) -> str:
        """The store's id for an id in `records()`."""
        return text

    def _ids(self, *texts: str) -> list[str]:
        return [self.node_id(text) for text in texts]

    async def _far(self, store: GraphStore, read: EdgeRead, **wanted: Any) -> list[str]:
        (edges,) = await store.read_edges([read], NodeFilter(**wanted))
        return [edge.ends(read.step.direction)[1] for edge in edges]

    async def test_nodes_come_named_with_typed_values(self, store: GraphStore) -> None:
        nodes = await store.get_nodes([*self._ids("ann", "absent", "hub", "ann"), "", "no such\0id"])
        assert sorted(nodes) == self._ids("ann", "hub")
        ann = nodes[self.node_id("ann")]
        assert (ann.name, ann.aliases, ann.labels) == ("Ann Arbuthnot", ("Annie",), ("Admin", "Person"))
        assert repr({key: ann.properties[key] for key in _VALUES}) == repr(_VALUES)
        assert nodes[self.node_id("hub")].name == "hub"

    async def test_nodes_are_listed_in_id_order(self, store: GraphStore) -> None:
        ids = [node.id async for node in all_nodes(store)]
        assert ids == sorted(set(ids))
        assert set(ids) >= {*self._ids("ann", "leaf0007", *_ODD)}
        assert [node.id for node in await store.list_nodes(ids[3], 2)] == ids[4:6]

    async def test_edges_keep_their_direction_and_order(self, store: GraphStore) -> None:
        reads = [EdgeRead(self._ids("bob", "ann", "absent"), _OUT, 9), EdgeRead(self._ids("cat"), _IN, 9)]
        outgoing, incoming = await store.read_edges(reads, NodeFilter())
        expected = [("bob", "cat"), ("ann", "ann"), ("ann", "bob"), ("ann", "cat")]
        assert [[edge.src, edge.dst] for edge in outgoing] == [self._ids(*pair) for pair in expected]
        assert list(incoming) == [outgoing[3], outgoing[0]]
        assert await self._far(store, EdgeRead(self._ids("cat"), _OUT, 9)) == []

    async def test_a_self_loop_counts_once_each_way(self, store: GraphStore) -> None:
        counts = (await store.count_relations(self._ids("ann", "absent")))[self.node_id("ann")]
        assert (counts[_OUT], counts[_IN]) == (3, 1)
        assert await self._far(store, EdgeRead(self._ids("ann"), _IN, 9)) == self._ids("ann")

    async def test_the_cap_is_for_each_node(self, store: GraphStore) -> None:
        assert await self._far(store, EdgeRead(self._ids("ann", "bob"), _OUT, 1)) == self._ids("ann", "cat")

    async def test_filters_apply_before_the_cap(self, store: GraphStore) -> None:
        read = EdgeRead(self._ids("ann"), _OUT, 1)
        assert await self._far(store, read, labels=("Pet", "Absent")) == self._ids("cat")
        assert await self._far(store, read, labels=("Person",), exclude_labels=("Admin",)) == self._ids("bob")
        assert await self._far(store, read, labels=("Absent",)) == []
        assert await self._far(store, EdgeRead(read.node_ids, _OUT, 1, among=self._ids("cat", "x"))) == self._ids("cat")

    async def test_a_hub_is_counted_and_paged(self, store: GraphStore) -> None:
        step, hub = Step("holds", "out"), self._ids("hub")
        assert await store.count_relations(hub) == {hub[0]: {step: _HUB_SIZE}}
        seen: list[Edge] = []
        after = None
        while page := (await store.read_edges([EdgeRead(hub, step, 500, after)], NodeFilter()))[0]:
            seen += page
            after = page[-1].dst, page[-1].id
        assert [edge.dst for edge in seen] == [self.node_id(f"leaf{number:04}") for number in range(_HUB_SIZE)]

    async def test_odd_text_stays_text(self, store: GraphStore) -> None:
        outline = await store.outline()
        for text in _ODD:
            node_id = self.node_id(text)
            node = (await store.get_nodes([node_id]))[node_id]
            assert (node.labels, node.properties[text]) == ((text,), text)
            assert (outline.labels[text], outline.relations[text].count) == (1, 1)
            assert await store.count_relations([node_id]) == {node_id: {Step(text, "in"): 1}}
            read = EdgeRead(self._ids("odd"), Step(text, "out"), 9, among=[node_id])
            assert await self._far(store, read, labels=(text,)) == [node_id]
            assert {found.id for found in await store.find_named([text, node.name])} <= {node_id}
            assert len(await store.search(Search([text], 5, [text])) or ()) <= len(_ODD) + 5

    async def test_the_outline_counts_and_samples(self, store: GraphStore) -> None:
        outline = await store.outline()
        assert (outline.labels["Person"], outline.relations["holds"].count) == (2, _HUB_SIZE)
        assert 0 < len(outline.relations["holds"].examples) <= 100
        assert {edge.src for edge in outline.relations["holds"].examples} == {self.node_id("hub")}

    async def test_names_and_aliases_are_found_whole(self, store: GraphStore) -> None:
        found = await store.find_named(["who", "bob blackwood", "Annie", "北京大学的猫", "Blackwood"])
        assert sorted(node.id for node in found) == self._ids("ann", "bob", "cat")
        assert list(await store.find_named(["Blackwood"])) == []

    async def test_search_finds_parts_text_typos_and_chinese(self, store: GraphStore) -> None:
        for search, wanted in (
            (Search(["arbuthnot"], 5), "ann"),
            (Search(["marmalade"], 5), "bob"),
            (Search(["blackwoud"], 5, fuzzy=["blackwoud"]), "bob"),
            (Search(["arbu"], 5, prefix=True), "ann"),
            (Search(["北京"], 5), "cat"),
        ):
            found = await store.search(search)
            assert found is None or [node.id for node in found[:1]] == self._ids(wanted), search

    async def test_cancelled_calls_end_and_leave_the_store_usable(self, store: GraphStore) -> None:
        reads = [EdgeRead(self._ids("hub"), Step("holds", "out"), _HUB_SIZE)] * 20
        for pause in (0, 0.001, 0.01, 0.03):
            calls = [asyncio.create_task(store.read_edges(reads, NodeFilter())) for _ in range(4)]
            await asyncio.sleep(pause)
            for call in calls:
                call.cancel()
            for call in calls:
                with suppress(asyncio.CancelledError):
                    await call
        assert await self._far(store, EdgeRead(self._ids("bob"), _OUT, 9)) == self._ids("cat")


class RdfConformance(_ReadConformance):
    """For a store of `records(triples_only=True)`. Override `node_id` to give the IRIs."""


class StoreConformance(_ReadConformance):
    async def test_parallel_edges_are_ordered_and_paged_by_id(self, store: GraphStore) -> None:
        step = Step("paid", "in")
        reads = [EdgeRead(["bob"], step, 9), EdgeRead(["bob"], step, 1, ("ann", "p1"))]
        every, second = await store.read_edges(reads, NodeFilter())
        assert [(edge.id, edge.properties["amount"]) for edge in every] == [("p1", 1), ("p2", 0), ("p3", 2)]
        assert list(second) == [every[1]]

    async def test_nested_values_and_given_names_survive(self, store: GraphStore) -> None:
        node = (await store.get_nodes(["nested"]))["nested"]
        ((edge,),) = await store.read_edges([EdgeRead(["nested"], Step("has", "out"), 9)], NodeFilter())
        assert (
            repr(sorted(node.properties.items())) == repr(sorted(edge.properties.items())) == repr([*_NESTED.items()])
        )
        assert (node.name, edge.id) == ("Given Name", "e")


class ScopeConformance:
    async def test_scopes_admit_only_what_they_cover_and_link(self, store: GraphStore) -> None:
        pets, people = Scope(("Pet",)), ("Person",)
        for scopes, expected in (
            ((pets,), ["cat"]),
            ((Scope(people, (), "bob"),), ["bob"]),
            ((pets, Scope(people, (_OUT,), "bob")), ["ann", "cat"]),
            ((Scope(people, (_OUT,), "cat"), Scope(("Admin",), (_IN,), "bob")), ["bob"]),
            ((Scope(people, (Step("paid", "in"), _OUT, _IN), "bob"),), ["bob"]),
            ((Scope(people, (_OUT, _IN), "ann"),), ["ann", "bob"]),
            ((Scope(people, (Step(_ODD[1], "out"),), _ODD[2]),), []),
        ):
            allowed = NodeFilter(scopes=scopes)
            assert sorted(await cast(ScopedStore, store).passing(["ann", "bob", "cat", "hub"], allowed)) == expected
            (edges,) = await store.read_edges([EdgeRead(["ann"], _OUT, 1)], allowed)
            assert [edge.dst for edge in edges] == expected[:1]
            found = await store.search(Search(["arbuthnot", "blackwood", "北京"], 1, allowed=allowed)) or ()
            assert {node.id for node in found} <= {*expected}
            assert bool(found) == bool(expected)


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
