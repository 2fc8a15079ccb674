"""Summarises the relations at sets of nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graph_service.stores import EdgeRead, GraphStore
from graph_service.stores.filtering import Filter
from jev_graph import Step
from jev_graph._shared.wire import step_message
from jev_graph.v1 import graph_pb2

_MOST_NAME_CHARACTERS = 200


@dataclass
class _Group:
    set_index: int
    step: Step
    edge_count: int = 0
    node_ids: list[str] = field(default_factory=list)


async def summarize(
    store: GraphStore, sets: Sequence[Sequence[str]], samples: int, wanted: Filter
) -> list[graph_pb2.RelationGroup]:
    counts = await store.count_relations(list({node_id: None for ids in sets for node_id in ids}))
    follows, neighbors = wanted.follows, wanted.nodes
    groups: list[_Group] = []
    for index, ids in enumerate(sets):
        by_step: dict[Step, _Group] = {}
        for node_id in dict.fromkeys(ids):
            for step, count in counts.get(node_id, {}).items():
                group = by_step.get(step) or by_step.setdefault(step, _Group(index, step))
                group.edge_count += count
                group.node_ids.append(node_id)
        groups += [by_step[s] for s in sorted(by_step, key=lambda s: (s.type, s.direction == "in")) if follows(s.type)]

    sampled: list[list[str]] = [[] for _ in groups]
    if samples or neighbors:
        # Under a filter, any node of the set may be the only one with a neighbour that passes.
        reads = [EdgeRead(g.node_ids if neighbors else g.node_ids[:samples], g.step, max(samples, 1)) for g in groups]
        found = await store.read_edges(reads, neighbors)
        sampled = [
            list(dict.fromkeys(edge.ends(group.step.direction)[1] for edge in edges))
            for group, edges in zip(groups, found, strict=True)
        ]
    shown = list({node_id: None for ids in sampled for node_id in ids[:samples]})
    nodes = await store.get_nodes(shown) if shown else {}
    return [
        graph_pb2.RelationGroup(
            set_index=group.set_index,
            step=step_message(group.step),
            edge_count=group.edge_count,
            node_count=len(group.node_ids),
            samples=[
                graph_pb2.NodeSummary(id=node.id, name=node.name[:_MOST_NAME_CHARACTERS], labels=node.labels)
                for node in filter(None, map(nodes.get, ids[:samples]))
            ],
        )
        for group, ids in zip(groups, sampled, strict=True)
        if ids or not neighbors
    ]
