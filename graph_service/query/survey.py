"""Summarises the relations at sets of nodes, a page at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeAlias

from graph_service.access.filtered import scoped
from graph_service.stores import EdgeRead, GraphStore
from graph_service.stores.filtering import Filter
from jev_graph import Step
from jev_graph._shared.wire import step_message
from jev_graph.v1 import graph_pb2 as pb
from service_runtime.serving.limits import PART_BYTES
from service_runtime.serving.pacing import paced

# A set, and how many of its groups have been given.
Position: TypeAlias = tuple[int, int]

_MOST_NAME_CHARACTERS = 200
# A page has this many groups and samples in all.
_PAGE = 10_000
_IDS_AT_ONCE, _READS_AT_ONCE = 500, 250


@dataclass(slots=True)
class _Group:
    """`node_ids` are its first nodes, or under a filter all, since any may have the one neighbour that passes."""

    set_index: int
    step: Step
    place: int = 0
    edge_count: int = 0
    node_count: int = 0
    node_ids: list[str] = field(default_factory=list)


class Survey:
    def __init__(self, store: GraphStore, sets: Sequence[pb.NodeSet], samples: int, wanted: Filter) -> None:
        self._store, self._view = store, scoped(store, wanted)
        self._sets, self._samples, self._wanted = sets, samples, wanted
        self._counts: dict[str, Mapping[Step, int]] = {}

    async def whole(self) -> list[pb.RelationGroup] | None:
        """None if it takes more than a page."""
        groups, rest = await self.page((0, 0))
        return None if rest else groups

    async def page(self, position: Position) -> tuple[list[pb.RelationGroup], Position | None]:
        (first, given), most = position, _PAGE // (1 + self._samples)
        groups: list[_Group] = []
        async for index in paced(range(first, len(self._sets))):
            groups += (await self._groups(index))[given if index == first else 0 :]
            if len(groups) > most:
                break
        messages, size = list[pb.RelationGroup](), 0
        for start in range(0, min(len(groups), most), _READS_AT_ONCE):
            some = groups[start : min(start + _READS_AT_ONCE, most)]
            async for group, samples in paced(zip(some, await self._sampled(some), strict=True)):
                if samples is not None:
                    message = _message(group, samples)
                    if (size := size + message.ByteSize() + 8) > PART_BYTES and messages:
                        return messages, (group.set_index, group.place)
                    messages.append(message)
        return messages, (groups[most].set_index, groups[most].place) if len(groups) > most else None

    async def _count(self, ids: Sequence[str], index: int) -> None:
        """With the ids of the next sets, so that small sets share a call."""
        later = (
            i for number in range(index + 1, len(self._sets)) for i in islice(self._sets[number].ids, _IDS_AT_ONCE)
        )
        asked = list(dict.fromkeys([*ids, *islice(later, _IDS_AT_ONCE - len(ids))]))
        self._counts = {node_id: {} for node_id in asked} | dict(await self._view.count_relations(asked))

    async def _groups(self, index: int) -> list[_Group]:
        ids, wanted = list(dict.fromkeys(self._sets[index].ids)), self._wanted
        kept = len(ids) if wanted.nodes else self._samples
        by_step: dict[Step, _Group] = {}
        async for place, node_id in paced(enumerate(ids)):
            if node_id not in self._counts:
                await self._count(ids[place : place + _IDS_AT_ONCE], index)
            for step, count in self._counts[node_id].items():
                group = by_step.get(step) or by_step.setdefault(step, _Group(index, step))
                group.edge_count += count
                group.node_count += 1
                if group.node_count <= kept:
                    group.node_ids.append(node_id)
        steps = sorted((s for s in by_step if wanted.follows(s.type)), key=lambda s: (s.type, s.direction == "in"))
        for place, step in enumerate(steps):
            by_step[step].place = place
        return [by_step[step] for step in steps]

    async def _sampled(self, groups: Sequence[_Group]) -> Sequence[list[pb.NodeSummary] | None]:
        """None for a group with no neighbour that passes the filter."""
        samples, neighbors = self._samples, self._wanted.nodes
        if not (samples or neighbors.labels or (neighbors.exclude_labels and not neighbors.scopes)):
            return [[] for _ in groups]
        found = await self._store.read_edges([EdgeRead(g.node_ids, g.step, max(samples, 1)) for g in groups], neighbors)
        sampled = [
            list(dict.fromkeys(edge.ends(group.step.direction)[1] for edge in edges))[: max(samples, 1)]
            async for group, edges in paced(zip(groups, found, strict=True))
        ]
        shown = list({node_id: None for ids in sampled for node_id in ids[:samples]})
        nodes = await self._store.get_nodes(shown) if shown else {}
        summaries = {
            node.id: pb.NodeSummary(id=node.id, name=node.name[:_MOST_NAME_CHARACTERS], labels=node.labels)
            async for node in paced(nodes.values())
        }
        return [[summaries[i] for i in ids if i in summaries] if ids or not neighbors else None for ids in sampled]


def _message(group: _Group, samples: Sequence[pb.NodeSummary]) -> pb.RelationGroup:
    return pb.RelationGroup(
        set_index=group.set_index,
        step=step_message(group.step),
        edge_count=group.edge_count,
        node_count=group.node_count,
        samples=samples,
    )
