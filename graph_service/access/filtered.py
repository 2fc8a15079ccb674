"""A store as one caller may see it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

from graph_service.access.restricting import restricted
from graph_service.query import tree
from graph_service.stores import (
    EdgeRead,
    GraphStore,
    Outline,
    RelationOutline,
    ScopedStore,
    Search,
    SievingStore,
    push_down,
)
from graph_service.stores.filtering import Filter, NodeFilter, Scope, TenantScope
from jev_graph import Edge, Node, Step

# More are counted by the store, though that takes compiling a query.
_EDGES_READ = 2_000


def filtered(store: GraphStore, allowed: NodeFilter) -> GraphStore:
    return _Filtered(store, allowed) if allowed else store


def scoped(store: GraphStore, wanted: Filter) -> GraphStore:
    """For counts and the nodes to start from, which scopes bind and labels alone do not."""
    return filtered(store, wanted.starts) if wanted.nodes.scopes else store


def named_by(scopes: Sequence[Scope], whole: Outline) -> Outline:
    """An outline of only what the scopes themselves name."""
    labels = dict.fromkeys((label for scope in scopes for label in scope.labels), 0)
    types = [step.type for scope in scopes for step in scope.steps]
    types += (name for scope in scopes if isinstance(scope, TenantScope) for name in scope.relations)
    relations = dict.fromkeys(types, RelationOutline(0, ()))
    return Outline(labels, relations, {name: text for name, text in whole.glosses.items() if name in relations})


class _Filtered:
    """Holds only the nodes that pass, so that no seed resolver has to know of scopes.

    Nothing is forwarded: a method that a store gains is absent here until it is written with the filter.
    """

    def __init__(self, store: GraphStore, allowed: NodeFilter) -> None:
        self._store = store
        self._allowed = allowed
        self.naming = store.naming

    async def _kept(self, nodes: Sequence[Node]) -> list[Node]:
        if not (nodes and self._allowed.scopes):
            return [*filter(self._allowed.passes, nodes)]
        ids = set(await cast(ScopedStore, self._store).passing([node.id for node in nodes], self._allowed))
        return [node for node in nodes if node.id in ids]

    def _with(self, more: NodeFilter) -> NodeFilter:
        if more.scopes not in ((), self._allowed.scopes) or (more.labels and self._allowed.labels):
            raise ValueError("a filtered store can only be narrowed by labels")
        labels, excluded = more.labels or self._allowed.labels, (*more.exclude_labels, *self._allowed.exclude_labels)
        return NodeFilter(labels, excluded, self._allowed.scopes)

    async def revision(self) -> str:
        return await self._store.revision()

    async def outline(self) -> Outline:
        """Of the example edges between nodes that pass, since the store's own counts include the rest."""
        whole = await self._store.outline()
        edges = [edge for relation in whole.relations.values() for edge in relation.examples]
        nodes = await self.get_nodes(list({end: None for edge in edges for end in (edge.src, edge.dst)}))
        labels: dict[str, int] = {}
        for label in (label for node in nodes.values() for label in node.labels):
            labels[label] = labels.get(label, 0) + 1
        relations = {}
        for name, relation in whole.relations.items():
            if examples := [edge for edge in relation.examples if edge.src in nodes and edge.dst in nodes]:
                relations[name] = RelationOutline(len(examples), examples)
        return Outline(labels, relations, {name: gloss for name, gloss in whole.glosses.items() if name in relations})

    async def get_nodes(self, ids: Sequence[str]) -> Mapping[str, Node]:
        return {node.id: node for node in await self._kept([*(await self._store.get_nodes(ids)).values()])}

    async def list_nodes(self, after: str, limit: int) -> Sequence[Node]:
        found: list[Node] = []
        while len(found) < limit and (page := await self._store.list_nodes(after, limit)):
            found += await self._kept(page)
            after = page[-1].id
        return found[:limit]

    async def count_relations(self, ids: Sequence[str]) -> Mapping[str, Mapping[Step, int]]:
        if hasattr(self._store, "count_passing"):
            return await cast(SievingStore, self._store).count_passing(ids, self._allowed)
        nodes = await self.get_nodes(ids)
        alike: dict[tuple[Step, tuple[str, ...]], dict[str, int]] = {}
        for node_id, steps in (await self._store.count_relations(list(nodes))).items():
            for step, count in steps.items():
                alike.setdefault((step, nodes[node_id].labels), {})[node_id] = count
        counts: dict[str, dict[Step, int]] = {}
        for (step, _), whole in alike.items():
            for node_id, count in (await self._degrees(step, whole)).items():
                counts.setdefault(node_id, {})[step] = count
        return counts

    async def _degrees(self, step: Step, whole: Mapping[str, int]) -> Mapping[str, int]:
        """`whole` has each node's number of such edges, before the filter."""
        if sum(whole.values()) > _EDGES_READ:
            match = tree.Match(
                (tree.Variable("n", ids=tuple(whole)), tree.Variable("m")), (tree.Link("n", "m", "e", (step,)),)
            )
            counting = tree.Select(match, (tree.Element("n"), tree.Aggregate("count")), (tree.Element("n"),))
            rows = await push_down(self._store, restricted(counting, Filter(self._allowed)), len(whole))
            if rows is not None:
                return dict(cast(list[tuple[str, int]], rows))
        (edges,) = await self._store.read_edges([EdgeRead(list(whole), step, max(whole.values()))], self._allowed)
        return Counter(edge.ends(step.direction)[0] for edge in edges)

    async def read_edges(self, reads: Sequence[EdgeRead], neighbors: NodeFilter) -> Sequence[Sequence[Edge]]:
        starts = await self.get_nodes(list({node_id: None for read in reads for node_id in read.node_ids}))
        kept = [replace(read, node_ids=[i for i in read.node_ids if i in starts]) for read in reads]
        return await self._store.read_edges(kept, self._with(neighbors))

    async def find_named(self, names: Sequence[str]) -> Sequence[Node]:
        if hasattr(self._store, "find_passing"):
            return await cast(SievingStore, self._store).find_passing(names, self._allowed)
        return await self._kept(await self._store.find_named(names))

    async def search(self, search: Search) -> Sequence[Node] | None:
        found = await self._store.search(replace(search, allowed=self._allowed))
        return found and await self._kept(found)

    async def close(self) -> None:
        """The store is its owner's to close."""
