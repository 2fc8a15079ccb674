"""Chooses the result: answers with their paths, then the best other nodes that fit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from explorer_service.walk.branch import Branch
from explorer_service.walk.result.ranking import Candidate
from explorer_service.walk.walk import Walk
from jev_graph import Answer, Cut, Edge, Path, VisitedNode
from jev_graph._shared.client import value_text

_PATHS_PER_ANSWER = 3
_ANSWERS_PER_NODE = 4
# A step that fans out this widely, to nodes with under this share of the best score, lends the result only a few.
_HUB_EDGES, _UNLIKELY, _FROM_HUBS = 8, 0.05, 3


@dataclass(frozen=True)
class Subgraph:
    answers: list[Answer]
    nodes: list[VisitedNode]
    edges: list[Edge]
    cuts: list[Cut]


def select(walk: Walk, candidates: Sequence[Candidate], max_nodes: int, answering: bool = True) -> Subgraph:
    if not candidates:
        return Subgraph([], [], [], [])
    routes = _Routes(walk)
    believed = [candidate for candidate in candidates if candidate.believed]
    answers = believed or [candidate for candidate in candidates[:1] if candidate.eligible]
    answers = answers if answering else []
    # Past the first answer, a node's worth is its score for each node of the budget that its path uses.
    worth = [(not c.believed, -c.score / routes.cost(c.branches[0], c.node_id)) for c in candidates]
    order = [0, *sorted(range(1, len(candidates)), key=worth.__getitem__)]
    paths: dict[int, Path] = {}
    from_hubs = 0
    for number in order:
        candidate = candidates[number]
        is_answer = number < len(answers) and len(paths) < _ANSWERS_PER_NODE * max_nodes
        if candidate.node_id in routes.kept and not is_answer:
            continue
        if len(routes.kept) >= max_nodes and candidate.node_id not in routes.kept:
            continue
        if not is_answer and candidate.score < _UNLIKELY * candidates[0].score and _past_hub(candidate.branches[0]):
            from_hubs += 1
            if from_hubs > _FROM_HUBS:
                continue
        path = routes.path(candidate.branches[0], candidate)
        if len({*path.node_ids} - routes.kept.keys()) <= max_nodes - len(routes.kept):
            for node_id in path.node_ids:
                routes.kept[node_id] = max(candidate.score, routes.kept.get(node_id, 0))
            if is_answer:
                paths[number] = path
    cuts = []
    if len(paths) < len(answers):
        cuts.append(Cut("max_nodes", f"{len(paths)} of {len(answers)} answers fit with their paths"))
    nodes = [
        VisitedNode(node.id, node.labels, node.name, node.aliases, node.properties, walk.depths[node.id], score)
        for node, score in ((walk.nodes[node_id], score) for node_id, score in routes.kept.items())
    ]
    nodes.sort(key=lambda node: (node.depth, -node.score, node.id))
    edges = [edge for edge in walk.edges.values() if edge.src in routes.kept and edge.dst in routes.kept]
    listed = [_answer(walk, routes, candidates[number], paths[number]) for number in sorted(paths)]
    return Subgraph(listed, nodes, sorted(edges, key=lambda edge: edge.id), cuts)


def _past_hub(branch: Branch) -> bool:
    groups = (each.last_group for each in branch.lineage() if each.parent)
    return any(group.edge_count > _HUB_EDGES * group.node_count for group in groups)


def _answer(walk: Walk, routes: "_Routes", candidate: Candidate, first: Path) -> Answer:
    others = (routes.path(branch, candidate) for branch in candidate.branches[1:_PATHS_PER_ANSWER])
    paths = (first, *(path for path in others if routes.kept.keys() >= {*path.node_ids}))
    node = walk.nodes[candidate.node_id]
    if not candidate.property:
        return Answer(node.id, node.name, candidate.score, paths)
    value = (walk.edges[candidate.edge_id] if candidate.edge_id else node).properties[candidate.property]
    return Answer(node.id, value_text(value), candidate.score, paths, candidate.property, value, candidate.edge_id)


class _Routes:
    """Finds paths that share as many nodes as they can. `kept` holds the result's nodes with their scores."""

    def __init__(self, walk: Walk) -> None:
        self._support = walk.support
        self.kept: dict[str, float] = {}
        self._overheads: dict[int, dict[str, float]] = {}

    def cost(self, branch: Branch, node_id: str) -> float:
        """The node itself, and its share of the nodes on the way to it."""
        overheads = self._overhead(branch)
        return 1 + min((overheads[arrival.source] for arrival in branch.reached[node_id].arrivals), default=0)

    def _overhead(self, branch: Branch) -> dict[str, float]:
        if branch.id not in self._overheads:
            children = Counter(arrival.source for reach in branch.reached.values() for arrival in reach.arrivals)
            parent = branch.parent
            self._overheads[branch.id] = {
                node_id: self.cost(parent, node_id) / count if parent and parent.parent else 0
                for node_id, count in children.items()
            }
        return self._overheads[branch.id]

    def path(self, branch: Branch, candidate: Candidate) -> Path:
        steps, node_ids, edge_ids = branch.steps, [candidate.node_id], list[str]()
        mentions = self._support.others(branch.seed)
        while branch.parent:
            arrivals = branch.reached[node_ids[-1]].arrivals
            if candidate.edge_id and not edge_ids:
                arrivals = [arrival for arrival in arrivals if arrival.edge_id == candidate.edge_id]
            overheads = self._overhead(branch)
            gaps = [self._support.gaps(branch.parent, mention) for mention in mentions]
            # Best is a way that never turns back, then one past the other seeds, then the cheapest.
            ways = [
                (
                    [arrival.edge_id] == edge_ids[-1:],
                    -arrival.weight,
                    sum(gap[arrival.source] for gap in gaps),
                    0 if arrival.source in self.kept else overheads[arrival.source],
                    arrival.source,
                    arrival.edge_id,
                )
                for arrival in arrivals
            ]
            *_, source, edge_id = min(ways)
            node_ids.append(source)
            edge_ids.append(edge_id)
            branch = branch.parent
        return Path(tuple(reversed(node_ids)), tuple(reversed(edge_ids)), steps)
