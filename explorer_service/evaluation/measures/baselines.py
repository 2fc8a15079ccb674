"""Retrievers that ignore the question's relations. They start from its best seed, and answer with their first node."""

import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence

from explorer_service.evaluation.adjacency import Adjacency
from explorer_service.walk.graph import Graph
from jev_graph import Answer, Result, Stats, VisitedNode

_RESTART = 0.15
_WAVES, _NODES_PER_WAVE = 6, 60
_PAGERANK_CAP = 200

# Gives node ids, best first, and the number of hops or waves that it took.
Baseline = Callable[[Graph, Adjacency, str, int], Awaitable[tuple[list[str], int]]]


async def _around(graph: Graph, adjacency: Adjacency, node_ids: Sequence[str]) -> Mapping[str, list[str]]:
    await adjacency.survey(graph, node_ids)
    await adjacency.fetch(graph, [(node_id, step) for node_id in node_ids for step in adjacency.counts[node_id]])
    return {n: [far for step in adjacency.counts[n] for far, _ in adjacency.neighbors(n, step)] for n in node_ids}


async def _breadth_first(graph: Graph, adjacency: Adjacency, seed: str, size: int) -> tuple[list[str], int]:
    adjacency.cap = size
    found, level, hops = {seed: None}, [seed], 0
    while level and len(found) < size:
        around = await _around(graph, adjacency, level)
        level, hops = (
            [n for n in dict.fromkeys(far for near in level for far in around[near]) if n not in found],
            hops + 1,
        )
        found.update(dict.fromkeys(level))
    return list(found), hops


async def _pagerank(graph: Graph, adjacency: Adjacency, seed: str, size: int) -> tuple[list[str], int]:
    """Personalised PageRank by local pushes, the largest residues first."""
    rank: defaultdict[str, float] = defaultdict(float)
    residue = defaultdict(float, {seed: 1.0})
    for _ in range(_WAVES):
        wave = sorted(residue, key=lambda node_id: (-residue[node_id], node_id))[:_NODES_PER_WAVE]
        for node_id, neighbors in (await _around(graph, adjacency, wave)).items():
            mass = residue.pop(node_id)
            rank[node_id] += _RESTART * mass
            for far in neighbors:
                residue[far] += (1 - _RESTART) * mass / sum(adjacency.counts[node_id].values())
    for node_id, mass in residue.items():
        rank[node_id] += _RESTART * mass
    return sorted(rank, key=lambda node_id: (node_id != seed, -rank[node_id], node_id)), _WAVES


BASELINES: Mapping[str, Baseline] = {"breadth-first": _breadth_first, "pagerank": _pagerank}


async def retrieve(baseline: Baseline, graph: Graph, question: str, size: int) -> Result:
    began, adjacency = time.monotonic(), Adjacency(_PAGERANK_CAP)
    seeds = (await graph.start(question, 1)).seeds
    if not seeds:
        return Result(question)
    adjacency.nodes.update(await graph.nodes([seeds[0].node_id]))
    ranked, rounds = await baseline(graph, adjacency, seeds[0].node_id, size)
    nodes = [
        VisitedNode(n.id, n.labels, n.name, n.aliases, n.properties)
        for n in map(adjacency.nodes.__getitem__, ranked[:size])
    ]
    answers = [Answer(node.id, node.name, 1, ()) for node in nodes[1:2]]
    return Result(
        question, answers=answers, nodes=nodes, stats=Stats(rounds=rounds, elapsed_ms=(time.monotonic() - began) * 1000)
    )
