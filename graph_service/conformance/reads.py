"""What every store must do when it is read."""

import asyncio
from contextlib import suppress
from typing import Any, cast

from graph_service.conformance.graph import HUB_SIZE, IN, NESTED, ODD, OUT, VALUES
from graph_service.conformance.queries import EdgeQueryConformance, QueryConformance
from graph_service.stores import EdgeRead, GraphStore, ScopedStore, Search, all_nodes
from graph_service.stores.filtering import NodeFilter, Scope
from jev_graph import Edge, Step
from service_runtime.language.text import search_terms, words


class _ReadConformance(QueryConformance):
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
        assert repr({key: ann.properties[key] for key in VALUES}) == repr(VALUES)
        assert nodes[self.node_id("hub")].name == "hub"

    async def test_nodes_are_listed_in_id_order(self, store: GraphStore) -> None:
        ids = [node.id async for node in all_nodes(store)]
        assert ids == sorted(set(ids))
        assert set(ids) >= {*self._ids("ann", "leaf0007", *ODD)}
        assert [node.id for node in await store.list_nodes(ids[3], 2)] == ids[4:6]

    async def test_edges_keep_their_direction_and_order(self, store: GraphStore) -> None:
        reads = [EdgeRead(self._ids("bob", "ann", "absent"), OUT, 9), EdgeRead(self._ids("cat"), IN, 9)]
        outgoing, incoming = await store.read_edges(reads, NodeFilter())
        expected = [("bob", "cat"), ("ann", "ann"), ("ann", "bob"), ("ann", "cat")]
        assert [[edge.src, edge.dst] for edge in outgoing] == [self._ids(*pair) for pair in expected]
        assert list(incoming) == [outgoing[3], outgoing[0]]
        assert await self._far(store, EdgeRead(self._ids("cat"), OUT, 9)) == []

    async def test_a_self_loop_counts_once_each_way(self, store: GraphStore) -> None:
        counts = (await store.count_relations(self._ids("ann", "absent")))[self.node_id("ann")]
        assert (counts[OUT], counts[IN]) == (3, 1)
        assert await self._far(store, EdgeRead(self._ids("ann"), IN, 9)) == self._ids("ann")

    async def test_the_cap_is_for_each_node(self, store: GraphStore) -> None:
        assert await self._far(store, EdgeRead(self._ids("ann", "bob"), OUT, 1)) == self._ids("ann", "cat")

    async def test_filters_apply_before_the_cap(self, store: GraphStore) -> None:
        read = EdgeRead(self._ids("ann"), OUT, 1)
        assert await self._far(store, read, labels=("Pet", "Absent")) == self._ids("cat")
        assert await self._far(store, read, labels=("Person",), exclude_labels=("Admin",)) == self._ids("bob")
        assert await self._far(store, read, labels=("Absent",)) == []
        assert await self._far(store, EdgeRead(read.node_ids, OUT, 1, among=self._ids("cat", "x"))) == self._ids("cat")

    async def test_a_hub_is_counted_and_paged(self, store: GraphStore) -> None:
        step, hub = Step("holds", "out"), self._ids("hub")
        assert await store.count_relations(hub) == {hub[0]: {step: HUB_SIZE}}
        seen: list[Edge] = []
        after = None
        while page := (await store.read_edges([EdgeRead(hub, step, 500, after)], NodeFilter()))[0]:
            seen += page
            after = page[-1].dst, page[-1].id
        assert [edge.dst for edge in seen] == [self.node_id(f"leaf{number:04}") for number in range(HUB_SIZE)]

    async def test_odd_text_stays_text(self, store: GraphStore) -> None:
        outline = await store.outline()
        for text in ODD:
            node_id = self.node_id(text)
            node = (await store.get_nodes([node_id]))[node_id]
            assert (node.labels, node.properties[text]) == ((text,), text)
            assert (outline.labels[text], outline.relations[text].count) == (1, 1)
            assert await store.count_relations([node_id]) == {node_id: {Step(text, "in"): 1}}
            read = EdgeRead(self._ids("odd"), Step(text, "out"), 9, among=[node_id])
            assert await self._far(store, read, labels=(text,)) == [node_id]
            assert {found.id for found in await store.find_named([text, node.name])} == {node_id}, text
            if (found := await store.search(Search([text], 5, [text]))) is not None:
                assert {other.id for other in found} <= {*self._ids("odd", "ann", *ODD)}, text
                found = await store.search(Search(search_terms(words(node.name)), len(ODD) + 1))
                assert node_id in {other.id for other in found or ()}, text

    async def test_the_outline_counts_and_samples(self, store: GraphStore) -> None:
        outline = await store.outline()
        assert (outline.labels["Person"], outline.relations["holds"].count) == (2, HUB_SIZE)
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
        reads = [EdgeRead(self._ids("hub"), Step("holds", "out"), HUB_SIZE)] * 20
        for pause in (0, 0.001, 0.01, 0.03):
            calls = [asyncio.create_task(store.read_edges(reads, NodeFilter())) for _ in range(4)]
            await asyncio.sleep(pause)
            for call in calls:
                call.cancel()
            for call in calls:
                with suppress(asyncio.CancelledError):
                    await call
        assert await self._far(store, EdgeRead(self._ids("bob"), OUT, 9)) == self._ids("cat")


class RdfConformance(_ReadConformance):
    """For a store of `records(triples_only=True)`. Override `node_id` to give the IRIs."""


class StoreConformance(_ReadConformance, EdgeQueryConformance):
    async def test_parallel_edges_are_ordered_and_paged_by_id(self, store: GraphStore) -> None:
        step = Step("paid", "in")
        reads = [EdgeRead(["bob"], step, 9), EdgeRead(["bob"], step, 1, ("ann", "p1"))]
        every, second = await store.read_edges(reads, NodeFilter())
        assert [(edge.id, edge.properties["amount"]) for edge in every] == [("p1", 1), ("p2", 0), ("p3", 2)]
        assert list(second) == [every[1]]

    async def test_nested_values_and_given_names_survive(self, store: GraphStore) -> None:
        node = (await store.get_nodes(["nested"]))["nested"]
        ((edge,),) = await store.read_edges([EdgeRead(["nested"], Step("has", "out"), 9)], NodeFilter())
        assert repr(sorted(node.properties.items())) == repr(sorted(edge.properties.items())) == repr([*NESTED.items()])
        assert (node.name, edge.id) == ("Given Name", "e")


class ScopeConformance:
    async def test_scopes_admit_only_what_they_cover_and_link(self, store: GraphStore) -> None:
        pets, people = Scope(("Pet",)), ("Person",)
        for scopes, expected in (
            ((pets,), ["cat"]),
            ((Scope(people, (), "bob"),), ["bob"]),
            ((pets, Scope(people, (OUT,), "bob")), ["ann", "cat"]),
            ((Scope(people, (OUT,), "cat"), Scope(("Admin",), (IN,), "bob")), ["bob"]),
            ((Scope(people, (Step("paid", "in"), OUT, IN), "bob"),), ["bob"]),
            ((Scope(people, (OUT, IN), "ann"),), ["ann", "bob"]),
            ((Scope(people, (Step(ODD[1], "out"),), ODD[2]),), []),
        ):
            allowed = NodeFilter(scopes=scopes)
            assert sorted(await cast(ScopedStore, store).passing(["ann", "bob", "cat", "hub"], allowed)) == expected
            (edges,) = await store.read_edges([EdgeRead(["ann"], OUT, 1)], allowed)
            assert [edge.dst for edge in edges] == expected[:1]
            found = await store.search(Search(["arbuthnot", "blackwood", "北京"], 1, allowed=allowed)) or ()
            assert {node.id for node in found} <= {*expected}
            assert bool(found) == bool(expected)
