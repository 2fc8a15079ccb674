"""Reads enough of a graph to profile it: all of a small one, and a share of each label and type of a large one."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import cast

from graph_service.access.filtered import filtered, named_by, scoped
from graph_service.access.guarded import for_queries
from graph_service.access.profiling import without_ids
from graph_service.access.restricting import restricted
from graph_service.query import tree
from graph_service.query.profile import UNLABELLED, Holders, Profile, RelationProfile
from graph_service.query.profile.names import names_of
from graph_service.query.profile.properties import profile_properties
from graph_service.query.profile.stated import Stated, stated_of
from graph_service.query.reference import reference_rows
from graph_service.query.reference.source import batches
from graph_service.settings import PropertySettings
from graph_service.stores import (
    EdgeRead,
    GraphStore,
    Outline,
    RelationSample,
    SampledStore,
    ScanningStore,
    push_down,
    runs_queries,
    scans,
    table_keys,
)
from graph_service.stores.filtering import Filter
from graph_service.stores.table_keys import Keys
from jev_graph import Edge, Node, Step, Value
from service_runtime.serving.pacing import paced

# Shared among the labels and the types, each of which gets between the two bounds.
_NODES, _EDGES = 24_000, 30_000
_LEAST_SHARE, _MOST_SHARE = 50, 5_000
_PAGE = 2_000
# In a sample, the edges of a type come from many nodes.
_EDGES_PER_NODE = 10
_SURVEYED_PER_LABEL, _EXAMPLES = 500, 32


def is_large(keys: Keys, outline: Outline) -> bool:
    """Whether it is a database that is better profiled a table at a time."""
    return keys.is_wide or (bool(keys.tables) and sum(outline.labels.values()) > _NODES)


def _share(budget: int, among: Collection[object]) -> int:
    return min(max(budget // max(len(among), 1), _LEAST_SHARE), _MOST_SHARE)


@dataclass
class _Sample:
    """`counts` has the labels whose nodes were not all read."""

    nodes: dict[str, Node] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    whole: bool = False
    degrees: dict[str, Mapping[Step, int]] = field(default_factory=dict)
    edges: defaultdict[str, dict[str, Edge]] = field(default_factory=lambda: defaultdict(dict))
    partial_types: set[str] = field(default_factory=set)
    ends: dict[str, Node] = field(default_factory=dict)
    told: dict[str, RelationSample] = field(default_factory=dict)


async def take_profile(
    store: GraphStore, outline: Outline, wanted: Filter, settings: Mapping[str, PropertySettings] | None = None
) -> Profile:
    sampler = _Sampler(for_queries(store), outline, Filter(wanted.starts, wanted.relations, wanted.exclude_relations))
    await sampler.read_nodes()
    await sampler.read_edges()
    return without_ids(await asyncio.to_thread(sampler.profile, bool(await store.revision()), settings or {}), store)


async def find_unseen(store: GraphStore, wanted: Filter, owner: str, is_edge: bool, key: str) -> list[Value]:
    """Some values of a property that a sample lacks, if the store can look for them itself."""
    held = tree.Property("e" if is_edge else "n", key)
    first = tree.Variable("n", (owner,) if owner and not is_edge else ())
    nodes = (first, tree.Variable("m")) if is_edge else (first,)
    links = (tree.Link("n", "m", "e", (Step(owner, "out"),)),) if is_edge else ()
    query = tree.Select(tree.Match(nodes, links, tree.Not(tree.Missing(held))), (held,))
    return [row[0] for row in await push_down(store, restricted(query, wanted), _PAGE) or ()]


class _Sampler:
    def __init__(self, store: GraphStore, outline: Outline, wanted: Filter) -> None:
        self._store = store
        self._view = filtered(store, wanted.nodes)
        self._outline = outline
        self._wanted = wanted
        self._sample = _Sample()
        # A caller's filter can only be applied by reading, whatever that costs.
        self._only_samples = scans(store) and not wanted.nodes
        # Under scopes, a name is known only if the scopes use it, or the caller's nodes do.
        known = named_by(wanted.nodes.scopes, outline) if wanted.nodes.scopes else outline
        self._labels = [label for label in known.labels if label not in wanted.nodes.exclude_labels]
        self._types = [name for name in known.relations if wanted.follows(name)]

    async def read_nodes(self) -> None:
        sample, has_scopes = self._sample, bool(self._wanted.nodes.scopes)
        if self._outline.sampled:
            edges = (edge for relation in self._outline.relations.values() for edge in relation.examples)
            sample.nodes |= await self._view.get_nodes(list({end: None for e in edges for end in (e.src, e.dst)}))
            sample.counts = {label: self._outline.labels.get(label, 0) for label in self._labels}
            return
        is_small = not has_scopes and not scans(self._store) and sum(self._outline.labels.values()) <= _NODES
        if is_small or not runs_queries(self._store):
            after = ""
            while len(sample.nodes) <= _NODES and (page := await self._view.list_nodes(after, _PAGE)):
                sample.nodes |= {node.id: node for node in page}
                after = page[-1].id
            sample.whole = len(sample.nodes) <= _NODES
        if sample.whole:
            return
        for label in filter(self._outline.labels.__contains__, self._labels):
            await self._read_label(label)
        # No scope covers a node with no label.
        sample.whole = has_scopes and not sample.counts

    async def _read_label(self, label: str) -> None:
        sample, share, count = self._sample, _share(_NODES, self._labels), self._outline.labels[label]
        nodes = tree.Select(tree.Match((tree.Variable("n", (label,), size=count),)), (tree.Element("n"),))
        if not self._wanted.nodes and hasattr(self._store, "sample_nodes"):
            found = await cast(SampledStore, self._store).sample_nodes(label, share + 1)
        elif (rows := await self._first(restricted(nodes, self._wanted), share + 1)) is not None:
            found = list((await self._store.get_nodes([str(row[0]) for row in rows])).values())
        else:
            found = None
        sample.nodes |= {node.id: node for node in found or ()}
        if found is not None and len(found) <= share and (self._wanted.nodes or len(found) >= count):
            return
        if self._wanted.nodes:
            counting = restricted(tree.Select(nodes.match, (tree.Aggregate("count"),), ()), self._wanted)
            rows = await push_down(self._store, counting, 1) or await reference_rows(self._store, counting, 1)
            count = cast(int, rows[0][0])
        sample.counts[label] = count

    async def _first(self, nodes: tree.Query, most: int) -> list[list[Value]] | None:
        """Under scopes no other read samples a label, so what a store declines is left to the reference evaluator."""
        rows = await push_down(self._store, nodes, most)
        if rows is None and self._wanted.nodes.scopes and runs_queries(self._store):
            return await reference_rows(self._store, nodes, most, narrowed=True)
        return rows

    async def read_edges(self) -> None:
        sample = self._sample
        if self._only_samples:
            for name in self._types:
                told = await cast(ScanningStore, self._store).sample_relation(name, _share(_EDGES, self._types))
                sample.told[name], sample.edges[name] = told, {edge.id: edge for edge in told.edges}
            return
        surveyed = list(sample.nodes)
        if not sample.whole:
            spread = (nodes[:: len(nodes) // _SURVEYED_PER_LABEL + 1] for nodes in self._by_label().values())
            surveyed = list({node.id: None for nodes in spread for node in nodes})
        for ids in batches(surveyed, _PAGE):
            sample.degrees |= await scoped(self._store, self._wanted).count_relations(ids)
        leaving: defaultdict[str, dict[str, int]] = defaultdict(dict)
        async for node_id, steps in paced(sample.degrees.items()):
            for step, degree in steps.items():
                if step.direction == "out" and self._wanted.follows(step.type):
                    leaving[step.type][node_id] = degree
        self._types = sorted({*self._types, *leaving}) if self._wanted.nodes.scopes else self._types
        reads = [self._read_of(name, degrees) for name, degrees in leaving.items()]
        edges = [edge for found in await self._store.read_edges(reads, self._wanted.nodes) for edge in found]
        if not sample.whole and not self._wanted.nodes.scopes:
            edges += [edge for name in self._types for edge in self._outline.relations[name].examples]
        for ids in batches({end for edge in edges for end in (edge.src, edge.dst)} - sample.nodes.keys(), _PAGE):
            sample.ends |= await self._view.get_nodes(ids)
        sample.ends |= sample.nodes
        async for edge in paced(edges):
            if edge.src in sample.ends and edge.dst in sample.ends:
                sample.edges[edge.type][edge.id] = edge

    def _read_of(self, name: str, degrees: Mapping[str, int]) -> EdgeRead:
        share = _share(_EDGES, self._types)
        if sum(degrees.values()) <= share:
            return EdgeRead(list(degrees), Step(name, "out"), share)
        self._sample.partial_types.add(name)
        each = max(_EDGES_PER_NODE, share // len(degrees))
        stride = -(-sum(min(degree, each) for degree in degrees.values()) // share)
        return EdgeRead(list(degrees)[::stride], Step(name, "out"), each)

    def _by_label(self) -> defaultdict[str, list[Node]]:
        nodes: defaultdict[str, list[Node]] = defaultdict(list)
        for node in (self._sample.ends or self._sample.nodes).values():
            for label in node.labels or [UNLABELLED]:
                nodes[label].append(node)
        return nodes

    def profile(self, revised: bool, settings: Mapping[str, PropertySettings]) -> Profile:
        sample, nodes = self._sample, self._by_label()
        stated = partial(stated_of, keys=table_keys(self._store), settings=settings)
        labels = {}
        for label in sorted({UNLABELLED, *nodes, *self._labels}):
            seen = len(nodes[label])
            count = max(sample.counts.get(label, 0), seen)
            sampled = label in sample.counts or (label == UNLABELLED and not sample.whole)
            properties = profile_properties((node.properties for node in nodes[label]), partial(stated, label))
            labels[label] = Holders(
                count,
                seen,
                sampled,
                properties,
                names=names_of(nodes[label]),
                freshness="current" if revised else "trusted",
            )
        many = {step for steps in sample.degrees.values() for step, degree in steps.items() if degree > 1}
        relations = {
            name: self._relation(name, list(sample.edges[name].values()), set() if self._wanted.nodes else many, stated)
            for name in sorted(self._types)
        }
        return Profile(labels, relations, table_keys(self._store), revised)

    def _relation(
        self, name: str, edges: Sequence[Edge], many: set[Step], stated: Callable[[str, str], Stated]
    ) -> RelationProfile:
        sample = self._sample
        if told := sample.told.get(name):
            joins, many = Counter(told.joins), {Step(name, "in")} if told.many_in else set()
            many |= set() if name in table_keys(self._store).one_out else {Step(name, "out")}
        else:
            joins = Counter(
                (src, dst)
                for edge in edges
                for src in sample.ends[edge.src].labels or [UNLABELLED]
                for dst in sample.ends[edge.dst].labels or [UNLABELLED]
            )
        return RelationProfile(
            len(edges) if self._wanted.nodes else self._outline.relations[name].count,
            len(edges),
            name in sample.partial_types or not sample.whole,
            profile_properties((edge.properties for edge in edges), partial(stated, name)),
            joins,
            many_out=Step(name, "out") in many or len({edge.src for edge in edges}) < len(edges),
            many_in=Step(name, "in") in many or len({edge.dst for edge in edges}) < len(edges),
            examples=edges[:: len(edges) // _EXAMPLES + 1] if self._wanted.nodes.scopes else (),
        )
