"""Finds the paths from a question's seeds whose ends best match its answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from explorer_service.evaluation.adjacency import Adjacency
from explorer_service.evaluation.examples import Example, value_texts
from explorer_service.walk.graph import Graph
from explorer_service.walk.result.support import Support
from jev_graph import Seed, Step

_MOST_EDGES = 600
# Nodes walked on from at each hop, the smallest trails first.
_NODES_PER_HOP = 500
# Deeper than this is searched only if nothing good was found.
_USUAL_DEPTH = 3
_GOOD, _LEAST, _NEARLY = 0.8, 0.2, 0.95


@dataclass(frozen=True, eq=False)
class Trail:
    """Where some steps lead without turning straight back. Each end has its only edge, or "" if it has several."""

    seed: Seed
    steps: tuple[Step, ...]
    ends: dict[str, str]
    parent: "Trail | None" = None


@dataclass(frozen=True)
class GoldPath:
    """A trail, or one property of its ends, and the F1 of that against the answers."""

    trail: Trail
    property: str
    f1: float


class PathFinder:
    def __init__(self) -> None:
        self.adjacency = Adjacency(_MOST_EDGES)

    async def find(
        self, graph: Graph, example: Example, seeds: Sequence[Seed], support: Support, depth: int
    ) -> list[GoldPath]:
        adjacency = self.adjacency
        adjacency.trim()
        answer_nodes = await graph.nodes(sorted(example.answers)[:20])
        origins = [node_id for mention in support.mentions for node_id in list(mention.origins)[:3]]
        starts = [seed.node_id for seed in seeds]
        adjacency.nodes.update(await graph.nodes([node_id for node_id in starts if node_id not in adjacency.nodes]))
        await adjacency.survey(graph, [*starts, *answer_nodes, *origins])
        # When the answers are nodes, a path can only end with a step that enters one.
        last_steps = {step.reverse() for node_id in answer_nodes for step in adjacency.counts[node_id]}
        if len(support.mentions) > 1:
            await adjacency.fetch(graph, [(node_id, step) for node_id in origins for step in adjacency.counts[node_id]])
        level = [Trail(seed, (), {seed.node_id: ""}) for seed in seeds if seed.node_id in adjacency.nodes]
        found = [path for trail in level for path in self._judge(trail, example, support)]
        for hop in range(1, depth + 1):
            good = any(path.f1 >= _GOOD for path in found)
            if hop > _USUAL_DEPTH and good:
                break
            final = hop == depth or (hop == _USUAL_DEPTH and good)
            level = _smallest(level)
            await adjacency.survey(graph, (node_id for trail in level for node_id in trail.ends))
            moves = [(trail, step, size) for trail in level for step, size in sorted(self.offered(trail).items())]
            ending = [
                move for move in moves if move[2] <= _MOST_EDGES * 2 and (not last_steps or move[1] in last_steps)
            ]
            trails = await self._follow(graph, ending)
            found += [path for trail in trails for path in self._judge(trail, example, support)]
            if not final and not (hop == _USUAL_DEPTH and any(path.f1 >= _GOOD for path in found)):
                onward, room = [], _NODES_PER_HOP * 2
                for move in sorted(moves, key=lambda move: move[2]):
                    room -= move[2]
                    if room >= 0 and last_steps and move[1] not in last_steps:
                        onward.append(move)
                level = trails + await self._follow(graph, onward)
        best = max((path.f1 for path in found), default=0)
        return [path for path in found if path.f1 >= max(best * _NEARLY, _LEAST)]

    def offered(self, trail: Trail) -> Counter[Step]:
        """The edges of each step at a surveyed trail's ends."""
        counts: Counter[Step] = Counter()
        for node_id in trail.ends:
            for step, count in self.adjacency.counts.get(node_id, {}).items():
                counts[step] += count
        return counts

    async def _follow(self, graph: Graph, moves: Sequence[tuple[Trail, Step, int]]) -> list[Trail]:
        await self.adjacency.fetch(graph, ((node_id, step) for trail, step, _ in moves for node_id in trail.ends))
        trails = []
        for trail, step, _ in moves:
            ends: dict[str, str] = {}
            for node_id, came_by in trail.ends.items():
                for far, edge_id in self.adjacency.neighbors(node_id, step):
                    if edge_id != came_by:
                        ends[far] = "" if far in ends else edge_id
            if ends:
                trails.append(Trail(trail.seed, (*trail.steps, step), ends, trail))
        return trails

    def _judge(self, trail: Trail, example: Example, support: Support) -> list[GoldPath]:
        adjacency, gold = self.adjacency, example.answers
        choices = [[adjacency.nodes[node_id] for node_id in trail.ends]]
        for mention in support.others(trail.seed):
            origins = list(mention.origins)[:3]
            near = {far for n in origins for step in adjacency.counts[n] for far, _ in adjacency.neighbors(n, step)}
            choices.append([node for node in choices[0] if node.id in near])
        best: dict[str, float] = {}
        for nodes in choices:
            hits = {node.id if node.id in gold else node.name for node in nodes if node.id in gold or node.name in gold}
            scores = {"": 2 * len(hits) / (len(nodes) + len(gold))}
            for key in sorted({key for node in nodes for key in node.properties}):
                holders = [node for node in nodes if node.properties.get(key, node.name) != node.name]
                values = {text for node in holders for text in value_texts(node, key)}
                scores[key] = 2 * len(values & gold) / (len(values) + len(gold))
            best |= {key: f1 for key, f1 in scores.items() if f1 > best.get(key, 0)}
        return [GoldPath(trail, key, f1) for key, f1 in best.items()]

    def leading(self, path: GoldPath, example: Example) -> list[set[str]]:
        """For each hop of the path from 0, the nodes there that lead to an answer."""
        trail: Trail = path.trail
        useful = [{node_id for node_id in trail.ends if example.held_by([self.adjacency.nodes[node_id]])}]
        while trail.parent:
            step, onward = trail.steps[-1], useful[-1]
            trail = trail.parent
            useful.append({n for n in trail.ends if any(far in onward for far, _ in self.adjacency.neighbors(n, step))})
        return useful[::-1]


def _smallest(trails: Sequence[Trail]) -> list[Trail]:
    kept: list[Trail] = []
    room = _NODES_PER_HOP
    for trail in sorted(trails, key=lambda trail: len(trail.ends)):
        room -= len(trail.ends)
        if room < 0 and kept:
            break
        kept.append(trail)
    return kept
